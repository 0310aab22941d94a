const BEAT_MS = 20_000;

/** Chrome stops a service worker after 30 seconds without a call to one of its APIs. */
export async function stayingAwake<T>(work: Promise<T>): Promise<T> {
  const beat = setInterval(chrome.runtime.getPlatformInfo, BEAT_MS);
  try {
    return await work;
  } finally {
    clearInterval(beat);
  }
}
