// What other scripts put on the window, and what the tests and benchmarks find there.
interface Window {
  Plotly?: {
    react(element: HTMLElement, data: object[], layout: object, config: object): Promise<unknown>;
    newPlot(element: HTMLElement, data: object[], layout: object, config: object): Promise<unknown>;
    purge(element: Element): void;
    Fx: { unhover(element: HTMLElement): void };
  };
  supports_zerogpu_headers?: boolean;
  TTA?: Drawing;
}

// biome-ignore lint/suspicious/noExplicitAny: figures are Plotly's own open-ended data, made and checked in Python.
type Drawing = any;
