import { dialRuntime } from "../../../js_shim/src/channel";
import { Client } from "../../../js_shim/src/client";

/** Python, with the user's rights. */
export const python = new Client(dialRuntime("agent"));
