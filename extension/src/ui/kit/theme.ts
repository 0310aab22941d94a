// Importing this applies the chosen theme, in every open page.

export const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

export const chosenTheme = (): Theme => THEMES.find((theme) => theme === localStorage.theme) ?? "system";

function apply(): void {
  document.documentElement.dataset.theme = chosenTheme();
}

export function chooseTheme(theme: Theme): void {
  localStorage.theme = theme;
  apply();
}

apply();
addEventListener("storage", apply);
