// All that is written on the screen. Names come from other players, so they only ever become text.

import { colourOf } from "./paints.js";

const $ = (id) => document.getElementById(id);

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export function askName(onName) {
  $("join").querySelector("button").disabled = false;
  $("join").querySelector("input").focus();
  $("join").onsubmit = (event) => {
    event.preventDefault();
    $("join").hidden = true;
    $("hud").hidden = false;
    onName(new FormData($("join")).get("name"));
  };
}

export function showNotice(text) {
  $("notice").textContent = text;
}

export function showFrame({ fighters, milliseconds }, myId) {
  const rows = fighters
    .toSorted((a, b) => b.score - a.score || b.id - a.id)
    .map(({ id, name, score, health }) => {
      const row = element("tr", element("td", name), element("td", score));
      row.style.setProperty("--team", colourOf(id));
      row.classList.toggle("me", id === myId);
      row.classList.toggle("down", health === 0);
      return row;
    });
  $("scores").replaceChildren(...rows);

  const health = fighters.find(({ id }) => id === myId)?.health ?? 0;
  $("health").textContent = health;
  $("bar").style.setProperty("--health", `${health}%`);
  $("cost").textContent = `1 request a frame · ${milliseconds.toFixed(1)} ms`;
  showNotice(health > 0 ? "" : "Back in a moment");
}

export function movePointer({ clientX, clientY }) {
  $("pointer").style.translate = `${clientX}px ${clientY}px`;
}

/** Names what a pick found. */
export function showHover({ data, distance }) {
  const words = data ? [data.name, data.part, `${distance.toFixed(1)} m`] : [];
  $("hover").textContent = words.filter(Boolean).join(" · ");
  $("pointer").classList.toggle("on-fighter", Boolean(data?.part));
}

export function showKill(shooter, victim, part) {
  const [by, of] = [shooter, victim].map(({ id, name }) => {
    const label = element("b", name);
    label.style.color = colourOf(id);
    return label;
  });
  $("feed").append(element("li", by, part === "head" ? " headshot " : " shot ", of));
  if ($("feed").children.length > 4) $("feed").firstChild.remove();
}

/** Flashes "wound" or "hit-marker". */
export function pulse(id) {
  $(id).animate({ opacity: [1, 0] }, { duration: 450, easing: "ease-in" });
}
