// The page's entry point: it shows the lobby and a table in turn.

import { chooseTable } from "./lobby.js";
import { byId } from "./page.js";
import { askToJoin, hasTableLink } from "./sharing.js";
import { joinTable } from "./table.js";

addEventListener("hashchange", () => location.reload()); // A new invite has been pasted.

async function nextFirstCommand() {
  const ticket = sessionStorage.getItem("ticket");
  if (ticket) return { rejoin: ticket };
  return (hasTableLink() && (await askToJoin())) || chooseTable();
}

async function main() {
  for (;;) {
    const firstCommand = await nextFirstCommand();
    byId("table").hidden = false;
    await joinTable(firstCommand);
    byId("table").hidden = true;
  }
}

main();
