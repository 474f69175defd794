/** Typed arrays as packed columns, and back. Like the wire, every JavaScript host is little-endian. */

/** An object's id: a string, or an integer from 0 to 2^53 - 1. */
export type Id = number | string;

type TypedArray = ArrayBufferView & (ArrayLike<number> | ArrayLike<bigint>);

/** A vector, a quaternion or a matrix. */
export type Vector = readonly number[] | (ArrayBufferView & ArrayLike<number>);
/** A list of rows, or a typed array of their numbers, row after row. */
export type Column<Row> = readonly Row[] | TypedArray;
/** A file's content. */
export type Bytes = ArrayBuffer | ArrayBufferView | Blob;

type Kind = "numbers" | "indices" | "optional indices" | "ids" | "pairs";
/**
 * Where the columns are in a message. A list has the layout of its items. Going by this, and not
 * by what a value looks like, leaves an object's own `data` alone.
 */
export type Layout = Kind | { readonly [field: string]: Layout };

interface Packed {
  dtype: keyof typeof ARRAYS;
  data: Uint8Array;
}

const ARRAYS = {
  "<f4": Float32Array,
  "<f8": Float64Array,
  "<i4": Int32Array,
  "<u4": Uint32Array,
  "<i8": BigInt64Array,
};
// By name, since `instanceof` does not know the arrays of another frame.
const DTYPES = new Map(Object.entries(ARRAYS).map(([dtype, { name }]) => [name, dtype]));
// UTF-8 has no way to write one.
const LONE_SURROGATE = /\p{Surrogate}/u;

export function isTypedArray(value: unknown): value is TypedArray {
  return ArrayBuffer.isView(value) && "length" in value;
}

/** A copy of a request in which typed arrays are packed if they are columns, or else are lists. */
export function pack(value: unknown, layout?: Layout, field = "the body"): unknown {
  if (typeof value === "string" && LONE_SURROGATE.test(value)) {
    throw new Error(`${JSON.stringify(field)} holds half of a surrogate pair`);
  }
  if (typeof value === "bigint") return Number(value); // any that is rounded is too big for an id
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    const inner = typeof layout === "string" ? undefined : layout;
    return value.map((item) => pack(item, inner, field));
  }
  if (isTypedArray(value)) return typeof layout === "string" ? packed(value) : [...floats(value)];
  if ("toJSON" in value && typeof value.toJSON === "function") return pack(value.toJSON());
  const fields = typeof layout === "object" ? layout : {};
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, pack(item, fields[name], name)]),
  );
}

function packed(array: TypedArray): object {
  const dtype = DTYPES.get(Reflect.get(array, Symbol.toStringTag));
  if (!dtype) return packed(floats(array));
  return { dtype, data: new Uint8Array(array.buffer, array.byteOffset, array.byteLength) };
}

function floats(array: ArrayLike<number | bigint>): Float64Array {
  const numbers = new Float64Array(array.length);
  for (let at = 0; at < numbers.length; at++) numbers[at] = Number(array[at]);
  return numbers;
}

/** A reply with its columns unpacked, in place. */
export function unpack(value: unknown, layout: Layout): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (typeof layout === "string") return column(value as Packed | unknown[], layout);
  if (Array.isArray(value)) return value.map((item) => unpack(item, layout));
  const fields = value as Record<string, unknown>;
  for (const [name, inner] of Object.entries(layout)) {
    if (name in fields) fields[name] = unpack(fields[name], inner);
  }
  return fields;
}

/** Ids are lists, whether or not they came packed: that depends on the world's past. */
function column(sent: Packed | unknown[], kind: Kind): unknown {
  if (Array.isArray(sent) && (kind === "ids" || kind === "pairs")) return sent;
  const numbers = Array.isArray(sent) ? floats(sent.flat() as number[]) : numbersIn(sent);
  switch (kind) {
    case "numbers":
      return numbers;
    case "indices":
      return new Uint32Array(numbers);
    case "optional indices":
      return new Int32Array(numbers);
    case "ids":
      return rows(numbers.length, (row) => (numbers[row] === -1 ? null : numbers[row]));
    case "pairs":
      return rows(numbers.length / 2, (row) =>
        numbers[2 * row] === -1 ? null : [numbers[2 * row], numbers[2 * row + 1]],
      );
  }
}

function rows<Row>(count: number, make: (row: number) => Row): Row[] {
  const list = new Array<Row>(count);
  for (let row = 0; row < count; row++) list[row] = make(row);
  return list;
}

function numbersIn({ dtype, data }: Packed): Float64Array {
  // A copy: the bytes lie anywhere in the body, and a typed array must be aligned.
  const { buffer } = new Uint8Array(data);
  if (dtype === "<f8") return new Float64Array(buffer);
  if (dtype !== "<i8") return new Float64Array(new ARRAYS[dtype](buffer));
  // In halves, which spares a BigInt for each.
  const [halves, numbers] = [new Int32Array(buffer), new Float64Array(buffer)];
  for (let at = 0; at < numbers.length; at++) {
    numbers[at] = (halves[2 * at + 1] as number) * 2 ** 32 + ((halves[2 * at] as number) >>> 0);
  }
  return numbers;
}
