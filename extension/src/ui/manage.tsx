import { type JSX, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Conversations } from "./conversations";
import { Models } from "./models";
import { Scripts } from "./scripts";
import { ScriptsSwitch } from "./scripts_switch";
import { Search } from "./search";

const SECTIONS = {
  models: ["Models", Models],
  scripts: ["Scripts", Scripts],
  conversations: ["Conversations", Conversations],
  search: ["Search", Search],
} as const;

function Manage(): JSX.Element {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);
  const [current, Section] = Object.entries(SECTIONS).find(([name]) => hash === `#${name}`)?.[1] ?? SECTIONS.models;
  return (
    <>
      <header>
        <h1>Margay</h1>
        <nav>
          {Object.entries(SECTIONS).map(([name, [label]]) => (
            <a key={name} href={`#${name}`} aria-current={label === current ? "page" : undefined}>
              {label}
            </a>
          ))}
        </nav>
      </header>
      <main>
        <ScriptsSwitch />
        <Section />
      </main>
    </>
  );
}

render(<Manage />, document.body);
