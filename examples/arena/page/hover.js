export function grant(){} export function hover(){}
