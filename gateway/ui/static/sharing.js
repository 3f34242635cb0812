// Shared tables: the form with which a guest joins by a table's link, and that link beside the waiting room.

import { byId, toast } from "./page.js";

const linkParameters = () => new URLSearchParams(location.hash.slice(1));

export const hasTableLink = () => linkParameters().has("table");

// Asks for the guest's name. Resolves with the `join` command, or with null if they would rather see the lobby.
export async function askToJoin() {
  const parameters = linkParameters();
  byId("guest").value = localStorage.getItem("person") ?? "";
  byId("join").hidden = false;
  byId("guest").focus();
  const joins = await new Promise((resolve) => {
    byId("join-form").onsubmit = (event) => {
      event.preventDefault();
      resolve(true);
    };
    byId("to-lobby").onclick = () => resolve(false);
  });
  byId("join").hidden = true;
  if (!joins) {
    forgetTableLink();
    return null;
  }
  localStorage.setItem("person", byId("guest").value);
  return { join: { token: parameters.get("table"), person: byId("guest").value } };
}

// Takes the table's token out of the address, so that leaving the table leads to the lobby.
export function forgetTableLink() {
  const parameters = linkParameters();
  parameters.delete("table");
  history.replaceState(null, "", `#${parameters}`);
}

// Shows the table's link, or hides it if it is empty. Behind a proxy, only the page knows its own scheme and port.
export function showLink(link) {
  byId("share").hidden = !link;
  if (!link) return;
  const { hostname, hash } = new URL(link);
  const shown = hostname === location.hostname ? new URL(hash, location.href).href : link;
  if (byId("link").value !== shown) byId("link").value = shown;
  byId("local-link").hidden = !/^(127\.|localhost$|\[::1\]$)/.test(hostname);
}

byId("link").onfocus = ({ target }) => target.select();
byId("copy").onclick = async ({ target }) => {
  target.blur(); // Enter is for starting the game.
  try {
    await navigator.clipboard.writeText(byId("link").value);
    toast("The link is copied");
  } catch {
    byId("link").focus(); // A page without TLS has no clipboard.
    toast("Copy the selected link");
  }
};
