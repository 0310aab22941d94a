const { id: windowId = chrome.windows.WINDOW_ID_CURRENT } = await chrome.windows.getCurrent();

/** Where the panel of this window is to go. It hears of a change through the `storage` event. */
export const PANEL_ADDRESS = `panel ${windowId}`;

/** Chrome allows it only straight after a click. */
export function openSidePanel(address?: string): Promise<void> {
  if (address) localStorage[PANEL_ADDRESS] = address;
  return chrome.sidePanel.open({ windowId });
}
