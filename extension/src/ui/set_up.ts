// Whether the user has a model. It is remembered here, so that a page can choose its first view without Python.

export const isSetUp = (): boolean => localStorage.setUp === "true";

export function rememberSetUp(hasModel: boolean): void {
  localStorage.setUp = hasModel;
}
