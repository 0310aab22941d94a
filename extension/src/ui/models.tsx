import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { CallEvent } from "../../../js_shim/src/client";
import { Problem, useAction, useCall } from "./hooks";
import { python } from "./python";

interface Model {
  id: string;
  provider: string;
  model: string;
  baseUrl: string;
  contextWindow: number;
  vision: boolean;
  isDefault: boolean;
}

interface Preset {
  provider: string;
  label: string;
  baseUrl: string;
  needsKey: boolean;
}

function settingsIn(form: HTMLFormElement): Record<string, unknown> {
  const fields = new FormData(form);
  const [text, number] = [
    (name: string) => fields.get(name) ?? "",
    (name: string) => Number(fields.get(name)) || undefined,
  ];
  const file = text("file");
  const chosen = file instanceof File && file.name ? file : undefined;
  return {
    id: text("id"),
    provider: text("provider"),
    model: chosen?.name ?? text("model"),
    baseUrl: chosen ? URL.createObjectURL(chosen) : text("baseUrl"),
    apiKey: text("apiKey"),
    contextWindow: number("contextWindow"),
    maxTokens: number("maxTokens"),
    idleTimeout: number("idleTimeout"),
    vision: fields.has("vision"),
    imageOutput: fields.has("imageOutput"),
  };
}

function OnDeviceFields(): JSX.Element {
  return (
    <>
      <label>
        GGUF file <input name="file" type="file" accept=".gguf" />
      </label>
      <label>
        Or its download URL <input name="baseUrl" />
      </label>
    </>
  );
}

function ServerFields({ preset }: { preset?: Preset }): JSX.Element {
  return (
    <>
      <label>
        Model name <input name="model" placeholder="As the provider spells it" />
      </label>
      <label>
        Base URL <input name="baseUrl" placeholder={preset?.baseUrl} />
      </label>
      <label>
        API key{" "}
        <input name="apiKey" type="password" autocomplete="off" placeholder={preset?.needsKey ? "" : "Optional"} />
      </label>
      <label>
        <input name="vision" type="checkbox" /> It takes images
      </label>
      <label>
        <input name="imageOutput" type="checkbox" /> It makes images
      </label>
    </>
  );
}

function AddModel({ onAdded }: { onAdded(): void }): JSX.Element {
  const presets = useCall<Preset[]>("presets.list").value ?? [];
  const [provider, setProvider] = useState<string>();
  const [progress, setProgress] = useState<{ done: number; total: number | null }>();
  const action = useAction(onAdded);
  const preset = presets.find((known) => known.provider === provider) ?? presets[0];
  async function add(form: HTMLFormElement): Promise<void> {
    const onEvent = ({ done, total }: CallEvent): void => setProgress({ done: Number(done), total: Number(total) });
    setProgress(undefined);
    await python.call("models.add", { model: settingsIn(form), default: false }, { onEvent });
    form.reset();
    setProvider(undefined);
  }
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        void action.run(() => add(event.currentTarget));
      }}
    >
      <label>
        Provider
        <select name="provider" value={preset?.provider} onChange={(event) => setProvider(event.currentTarget.value)}>
          {presets.map(({ provider, label }) => (
            <option key={provider} value={provider}>
              {label}
            </option>
          ))}
        </select>
      </label>
      <label>
        Id <input name="id" placeholder="What scripts call it. An id in use replaces that model." />
      </label>
      {preset?.provider === "on-device" ? <OnDeviceFields /> : <ServerFields preset={preset} />}
      <details>
        <summary>Limits</summary>
        <label>
          Context window, in tokens <input name="contextWindow" type="number" min="1" placeholder="From the provider" />
        </label>
        <label>
          Longest reply, in tokens <input name="maxTokens" type="number" min="1" />
        </label>
        <label>
          Longest silence, in seconds <input name="idleTimeout" type="number" min="1" placeholder="300" />
        </label>
      </details>
      <Problem text={action.problem} />
      {action.busy && progress && <progress value={progress.total ? progress.done / progress.total : undefined} />}
      <button type="submit" disabled={action.busy || !preset}>
        Add model
      </button>
    </form>
  );
}

export function Models(): JSX.Element {
  const models = useCall<Model[]>("models.list");
  const action = useAction(models.reload);
  const change = (method: string, id: string): Promise<void> => action.run(() => python.call(method, { id }));
  return (
    <>
      <h2>Models</h2>
      <Problem text={models.problem || action.problem} />
      {models.value?.length === 0 && <p>No model yet. Scripts need one to talk to.</p>}
      <ul class="cards">
        {models.value?.map(({ id, provider, model, baseUrl, contextWindow, vision, isDefault }) => (
          <li key={id} class="row">
            <div>
              <strong>{id}</strong> {isDefault && "(default)"}
              <small>
                {[provider, model, baseUrl, `${contextWindow.toLocaleString()} tokens`, vision && "takes images"]
                  .filter(Boolean)
                  .join(" · ")}
              </small>
            </div>
            {!isDefault && (
              <button type="button" onClick={() => change("models.setDefault", id)}>
                Make default
              </button>
            )}
            <button type="button" onClick={() => confirm(`Remove "${id}" and its key?`) && change("models.remove", id)}>
              Remove
            </button>
          </li>
        ))}
      </ul>
      <h2>Add a model</h2>
      <AddModel onAdded={models.reload} />
    </>
  );
}
