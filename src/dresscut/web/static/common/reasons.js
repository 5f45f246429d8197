// Why a person should look at a result.

import { element } from "./dom.js";

/** Items for a list of the class "reasons". `texts` has a sentence for each code. */
export const reasonItems = (codes, texts) =>
  codes.map((code) => element("li", {}, element("b", {}, code), element("span", {}, texts[code] ?? "")));
