// Every script is injected at document-start. Here it waits for its `@run-at`.

function whenParsed(run: () => void): void {
  // While capturing, so that a listener that the script then adds to the document is still called.
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", run, { capture: true, once: true });
  else run();
}

function whenBodyExists(run: () => void): void {
  if (document.body) return void run();
  const observer = new MutationObserver(() => {
    if (!document.body) return;
    observer.disconnect();
    run();
  });
  observer.observe(document, { childList: true, subtree: true });
}

/** Calls back rather than resolving, since a script at document-start must run before this returns. */
export function at(moment: string, run: () => void): void {
  if (moment === "document-start") run();
  else if (moment === "document-body") whenBodyExists(run);
  else if (moment === "document-end") whenParsed(run);
  else whenParsed(() => void scheduler.postTask(run));
}
