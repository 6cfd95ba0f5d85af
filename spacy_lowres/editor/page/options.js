// What the picker offers for a cell, a head or a word to split, given what has been typed.

/** @import { Choices, Option, Sentence } from "./types.js" */

/** @param {string} text */
function folded(text) {
  return text.normalize("NFC").toLowerCase();
}

/**
 * What was typed goes first if it is a known value, and in open layers such as lemmas always.
 * Otherwise the values that start with it do, and then it is offered as a new one.
 * @param {string} typed
 * @param {Choices} choices
 * @param {boolean} isClosed Whether the layer has a set of labels, to which few are added.
 * @param {(value: string) => void} set
 * @returns {Option[]}
 */
export function valueOptions(typed, { likely, others }, isClosed, set) {
  const text = typed.trim().normalize("NFC");
  const known = [...likely, ...others];
  const wanted = folded(text);
  const matches = known.filter((value) => folded(value).includes(wanted));
  const starts = matches.filter((value) => folded(value).startsWith(wanted));
  const same = matches.filter((value) => folded(value) === wanted);
  const first = known.includes(text) || !isClosed ? [text] : same;
  const values = text
    ? [...first, ...starts, text, ...matches]
    : [...known.slice(0, 6), "", ...known];
  return [...new Set(values)].map((value) => ({
    label: value || "Leave empty",
    note: likely[0] === value ? "likeliest" : value && !known.includes(value) ? "new" : "",
    completion: value,
    choose: () => set(value),
  }));
}

/**
 * A head is found by its number or its spelling.
 * @param {string} typed
 * @param {Sentence} sentence
 * @param {number} word
 * @param {string} current
 * @param {(value: string) => void} set
 * @returns {Option[]}
 */
export function headOptions(typed, sentence, word, current, set) {
  const text = folded(typed.trim());
  const heads = ["root", ...sentence.forms].map((form, i) => ({ form, number: String(i) }));
  const first = text || current;
  const options = heads
    .filter(({ number }) => Number(number) !== word + 1)
    .filter(({ form, number }) => number.startsWith(text) || folded(form).startsWith(text))
    .sort((a, b) => Number(b.number === first) - Number(a.number === first))
    .map(({ form, number }) => ({ label: form, note: number, choose: () => set(number) }));
  // A number that is no head must not pass for a longer one. The server says what is wrong with it.
  const isWrong = /^\p{Nd}+$/u.test(text) && options[0]?.note !== text;
  return isWrong ? [{ label: text, choose: () => set(text) }, ...options] : options;
}

/**
 * @param {string} typed
 * @param {Sentence} sentence
 * @param {number} word
 * @param {(value: string, asMultiword: boolean) => void} split
 * @returns {Option[]}
 */
export function splitOptions(typed, sentence, word, split) {
  const parts = typed.trim().split(/\s+/);
  if (parts.length < 2) return [];
  const isSpelled = parts.join("") === sentence.forms[word].normalize("NFC").replaceAll(" ", "");
  const isInToken = sentence.tokens.some(
    (t) => t.first < t.last && t.first <= word && word <= t.last,
  );
  const label = parts.join(" + ");
  const apart = { label, note: "separate tokens", choose: () => split(typed, false) };
  const together = { label, note: "words of one token", choose: () => split(typed, true) };
  if (sentence.multiwords === "none") return [apart];
  if (isInToken || !isSpelled) return [together];
  const areWords = parts.every((part) => /[\p{L}\p{N}]/u.test(part));
  return sentence.multiwords === "usual" && areWords ? [together, apart] : [apart, together];
}
