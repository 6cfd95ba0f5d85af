// What the server sends. `views.py` builds these values.

export type State = "open" | "edited" | "done";

export interface Cell {
  value: string;
  isGuess: boolean;
  prob: number | null;
}

export interface Layer {
  name: string;
  title: string;
  cells: Cell[];
}

export interface Token {
  form: string;
  first: number;
  last: number;
  space_after: boolean;
}

export interface Sentence {
  position: number;
  key: number;
  generation: number;
  file: string;
  id: string;
  state: State;
  direction: "ltr" | "rtl";
  forms: string[];
  tokens: Token[];
  translation: string;
  layers: Layer[];
  canRestructure: boolean;
  /** Whether a token of the file can have several words, and whether some do. */
  multiwords: "none" | "allowed" | "usual";
}

export type Row = [position: number, text: string, state: State, doubt: number | null];

export interface Status {
  name: string;
  revision: number;
  generation: number;
  hasModel: boolean;
  counts: Record<State, number>;
  unranked: number;
  changedFiles: string[];
  layers: { name: string; title: string; isShown: boolean }[];
  training: {
    state: "idle" | "running" | "done" | "failed" | "asking";
    message: string;
    share: number | null;
  };
}

export interface Outcome {
  step: number;
  sentence: Sentence;
  /** What the file's writer had to say. */
  warning: string;
}

export interface Choices {
  likely: string[];
  others: string[];
}

// The page's own values.

/** A word, and a layer by its index. The layer -1 is the word itself. */
export interface Place {
  word: number;
  layer: number;
}

export interface Option {
  label: string;
  note?: string;
  /** What Tab puts in the box, to be changed further. */
  completion?: string;
  choose: () => void;
}

export interface Question {
  anchor: HTMLElement;
  title: string;
  /** What is in the box to begin with. */
  text?: string;
  hint?: string;
  options: (typed: string) => Option[];
  /** While the options are on their way, Enter leaves the choice to `chooseLater`. */
  waiting?: { ready: Promise<unknown>; chooseLater: (typed: string) => void };
  onClose: () => void;
}

export interface Command {
  label: string;
  /** The first is shown. Each is a key's name, after any of `Ctrl+`, `Alt+` and `Shift+`. */
  keys: string[];
  run: () => unknown;
  group?: string;
  isEnabled?: () => boolean;
}
