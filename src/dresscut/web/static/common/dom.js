// Making elements. Text from files and shops is only ever set as text.

export const $ = (id) => document.getElementById(id);

/** An element with these properties and children. A name with a dash, such as aria-label, is set as an attribute. */
export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children);
  return node;
}

/** The templates in one of our own HTML files, by their ids. */
export async function templates(url) {
  const parsed = new DOMParser().parseFromString(await (await fetch(url)).text(), "text/html");
  return Object.fromEntries([...parsed.querySelectorAll("template")].map(({ id, content }) => [id, content]));
}

/** Gives a select these choices, each a value or a pair of value and text, and keeps what is chosen if it can. */
export function setChoices(select, choices, chosen = select.value) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  const signature = JSON.stringify(pairs);
  if (select.dataset.choices !== signature)
    select.replaceChildren(...pairs.map(([value, text]) => new Option(text, value)));
  select.dataset.choices = signature;
  select.selectedIndex = Math.max(
    0,
    pairs.findIndex(([value]) => String(value) === String(chosen)),
  );
}

/** Puts nodes into a list in order, and leaves alone those that are in place, which may have the focus. */
export function arrange(list, nodes) {
  const wanted = new Set(nodes);
  for (const node of [...list.children].filter((child) => !wanted.has(child))) node.remove();
  let place = list.firstElementChild;
  for (const node of nodes) {
    if (node === place) place = place.nextElementSibling;
    else list.insertBefore(node, place);
  }
}

/** Unlike `disabled`, this leaves the keyboard's focus on a button. */
export function setEnabled(button, enabled) {
  button.setAttribute("aria-disabled", !enabled);
}

export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
