/** Opens the management page for someone who has just loaded Margay by hand, but never in a browser under test. */
export async function welcome({ reason }: chrome.runtime.InstalledDetails): Promise<void> {
  if (reason !== "install") return;
  const targets = await chrome.debugger.getTargets(); // `chrome.tabs` hides the addresses of Chrome's own pages.
  if (targets.some(({ url, attached }) => url.startsWith("chrome://extensions") && !attached)) {
    await chrome.runtime.openOptionsPage();
  }
}
