import { Fragment, type JSX, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { isAlive, PYTHON_IS_RUNNING } from "../lifeline";
import { command, type TabScript } from "../messages";
import { Problem, useAction } from "./hooks";
import { python } from "./python";
import { translated } from "./script_facts";
import { ScriptsSwitch } from "./scripts_switch";

interface Turn {
  id: string;
  title: string;
  script: string | null;
}

const REFRESH_MS = 300;

const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });

/** A popup is open for seconds, and scripts come back to a woken service worker one by one. */
function usePolled<T>(read: () => Promise<T>): T | undefined {
  const [value, setValue] = useState<T>();
  useEffect(() => {
    const poll = (): void =>
      void read()
        .then(setValue)
        .finally(() => setTimeout(poll, REFRESH_MS));
    poll();
  }, []);
  return value;
}

function ScriptRow({ script }: { script: TabScript }): JSX.Element {
  const { id, names, enabled, updateWaits, commands } = script;
  const action = useAction();
  const [wanted, setWanted] = useState<boolean>();
  function turn(on: boolean): Promise<void> {
    setWanted(on);
    return action.run(() => python.call("scripts.switch", { id, enabled: on }));
  }
  async function run(chosen: TabScript["commands"][number]): Promise<void> {
    await command("menus.run", chosen);
    if (chosen.autoClose) close();
  }
  return (
    <li>
      <label>
        <input
          type="checkbox"
          checked={action.problem ? enabled : (wanted ?? enabled)}
          onChange={(event) => turn(event.currentTarget.checked)}
        />
        <span dir="auto">{translated(names)}</span>
      </label>
      {updateWaits && <small>An update waits for your consent, under Manage.</small>}
      {commands.map((one) => (
        <button key={one.id} type="button" title={one.title} onClick={() => run(one)}>
          {one.name}
        </button>
      ))}
      <Problem text={action.problem} />
    </li>
  );
}

function Turns(): JSX.Element {
  const turns = usePolled(async () => ((await isAlive(PYTHON_IS_RUNNING)) ? python.call<Turn[]>("turns.list") : []));
  if (!turns?.length) return <Fragment />;
  return (
    <>
      <h2>Running now</h2>
      <ul class="cards">
        {turns.map(({ id, title, script }) => (
          <li key={id} class="row">
            <div dir="auto">
              {title} <small>{script}</small>
            </div>
            <button type="button" onClick={() => python.call("turns.stop", { id })}>
              Stop
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}

function Popup(): JSX.Element {
  const scripts = usePolled(() => command<TabScript[]>("scripts.ofTab", tab?.id));
  return (
    <main class="popup">
      <header>
        <h1>Margay</h1>
        <a href="manage.html#scripts" target="_blank" rel="noopener">
          Manage
        </a>
      </header>
      <ScriptsSwitch />
      {scripts?.length === 0 && <p>No script runs on this page.</p>}
      <ul class="cards">
        {scripts?.map((script) => (
          <ScriptRow key={script.id} script={script} />
        ))}
      </ul>
      <Turns />
    </main>
  );
}

render(<Popup />, document.body);
