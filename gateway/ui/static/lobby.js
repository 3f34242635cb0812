// The lobby: choosing a game and an opponent, the leaderboard, and the tables to watch.

import { byId, element, toast } from "./page.js";
import { Picture } from "./paint.js";
import { get } from "./wire.js";

const POLL_MILLISECONDS = 1500;
const PREVIEW_PIXELS = 124;
// The groups of opponents in the drop-down list. The other groups, levels and the blind series, get a button each.
const GROUP_LABELS = { run: "This run", agent: "Trained agents", script: "Scripts", snapshot: "The run's snapshots" };

let lobby; // The gateway's latest `Lobby` message.
let gameName;
let resolveChoice; // Set only while the lobby is showing.
const opponentByGame = new Map();
const previewByGame = new Map();
const renderedData = new Map(); // By element id: the JSON from which its children were last built.

function signed(elo) {
  const size = Math.abs(Math.round(elo));
  if (elo > 0.5) return `+${size}`;
  if (elo < -0.5) return `−${size}`;
  return `${size}`;
}

const signedOrDash = (elo) => (elo === null ? "–" : signed(elo));
const latency = ({ latencyMs }) => (latencyMs === null ? "" : `${Math.round(latencyMs)} ms`);
const rating = ({ elo }) => (elo === null ? "" : `${signed(elo)} Elo`);
const selectedGame = () => lobby.games.find(({ name }) => name === gameName) ?? lobby.games[0];

function selectedOpponent() {
  const game = selectedGame();
  return game.opponents.find(({ name }) => name === opponentByGame.get(game.name))?.name ?? game.defaultOpponent;
}

// Rebuilds an element's children only if `data` has changed, since rebuilding would close an open drop-down list.
function fill(id, data, children) {
  if (renderedData.get(id) === JSON.stringify(data)) return;
  renderedData.set(id, JSON.stringify(data));
  byId(id).replaceChildren(...children());
}

function radioButton(value, onPick, ...children) {
  const onclick = () => {
    onPick(value);
    render();
  };
  return element("button", { type: "button", className: "choice", role: "radio", value, onclick }, ...children);
}

function markChecked(id, value) {
  for (const button of byId(id).children) button.ariaChecked = String(button.value === value);
}

function preview(name) {
  if (!previewByGame.has(name)) {
    const canvas = element("canvas");
    const picture = new Picture();
    previewByGame.set(name, canvas);
    get("preview", "Frame", { game: name })
      .then((frame) => picture.apply(frame))
      .then(() => picture.paint(canvas, (2 * PREVIEW_PIXELS) / picture.canvas.height))
      .catch(() => canvas.remove());
  }
  return previewByGame.get(name);
}

function renderGames() {
  const card = ({ name, about }) => {
    const text = element("div", {}, element("b", {}, name), element("span", {}, about));
    return radioButton(name, (value) => (gameName = value), preview(name), text);
  };
  fill("games", lobby.games.map(({ name }) => name), () => lobby.games.map(card));
  markChecked("games", selectedGame().name);
}

function renderOpponents() {
  const { name, opponents } = selectedGame();
  const levels = opponents.filter(({ group }) => !(group in GROUP_LABELS));
  const row = (level) => {
    const parts = [element("b", {}, level.name), element("span", {}, level.about), element("span", {}, rating(level))];
    return radioButton(level.name, (value) => opponentByGame.set(name, value), ...parts);
  };
  fill("levels", [name, levels], () => levels.map(row));
  markChecked("levels", selectedOpponent());
  renderOpponentList();
  const selected = levels.some((level) => level.name === selectedOpponent()) ? "" : selectedOpponent();
  if (byId("others").value !== selected) byId("others").value = selected;
}

function renderOpponentList() {
  const { name, opponents } = selectedGame();
  const text = (entry) => [entry.name, rating(entry), latency(entry)].filter(Boolean).join(", ");
  const optionGroup = ([key, label]) => {
    const members = opponents.filter(({ group }) => group === key);
    return element("optgroup", { label }, ...members.map((entry) => new Option(text(entry), entry.name)));
  };
  fill("others", [name, opponents.map((entry) => entry.name)], () => [
    new Option("…", ""),
    ...Object.entries(GROUP_LABELS).map(optionGroup).filter((group) => group.children.length),
  ]);
  // Ratings change while a run trains. They are updated in place, which leaves an open list open.
  for (const entry of opponents) {
    const option = [...byId("others").options].find(({ value }) => value === entry.name);
    if (option && option.text !== text(entry)) option.text = text(entry);
  }
}

// With teams, the seats are listed under them.
function renderSeats() {
  const { seatNames, teams } = selectedGame();
  const option = (seat) => new Option(seatNames[seat], seat);
  const optionGroup = ({ name, seats }) => element("optgroup", { label: name }, ...seats.map(option));
  fill("seat", [seatNames, teams], () => (teams.length > 1 ? teams.map(optionGroup) : [...seatNames.keys()].map(option)));
}

function renderSettings() {
  const { seats, hasRivals, tickSeconds } = selectedGame();
  const speedOption = (speed) => new Option(speed === 1 ? "Full" : `${Math.round(100 * speed)}%, unrated`, speed);
  fill("speed", lobby.speeds, () => lobby.speeds.map(speedOption));
  byId("pace").hidden = !tickSeconds;
  for (const id of ["opposition", "seating", "series", "invite"]) byId(id).hidden = seats < 2;
  byId("agent-heading").textContent = seats === 2 && hasRivals ? "Opponent" : "Agent in the other seats";
  // The first option asks for the gateway's default, so the option that would repeat it is hidden.
  const [byDefault, oneGame, bestOfThree] = byId("best-of").options;
  const isBlind = selectedOpponent() === "blind";
  byDefault.text = isBlind ? "Best of 3" : "One game";
  oneGame.hidden = !isBlind;
  bestOfThree.hidden = isBlind;
}

const BY_RATING = {
  columns: {
    "At least": ({ eloFloor }) => signedOrDash(eloFloor),
    Elo: ({ elo }) => signedOrDash(elo),
    Won: ({ wins, games }) => `${wins} of ${games}`,
  },
  order: "Ranked by the low end of each rating's 95% interval, after a first win or draw. Leaving a game loses it.",
};
const BY_POINTS = {
  columns: { Won: BY_RATING.columns.Won },
  order: "Ranked by the low end of the 95% interval of each share of the points. Leaving a game loses it.",
};
const BY_SCORE = {
  columns: {
    Best: ({ bestScore }) => String(Number(bestScore.toPrecision(6))),
    Games: ({ games }) => String(games),
  },
  order: "Only finished games count.",
};

function rankingOf({ seats, hasRivals }) {
  if (!hasRivals) return BY_SCORE;
  return seats === 2 ? BY_RATING : BY_POINTS;
}

function renderLeaders() {
  const game = selectedGame();
  const { columns, order } = rankingOf(game);
  const { leaderboard } = game;
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const leaderRow = (leader, i) =>
    row("td", [`${i + 1}`, leader.person, ...Object.values(columns).map((cellOf) => cellOf(leader))]);
  fill("leaders", [order, leaderboard], () =>
    leaderboard.length ? [row("th", ["", "Name", ...Object.keys(columns)]), ...leaderboard.map(leaderRow)] : [],
  );
  byId("leaders-note").textContent = leaderboard.length ? order : "No games yet. Be the first.";
}

function renderTables() {
  const tables = lobby.tables.filter(({ dropped }) => !dropped);
  const summary = ({ game, person, opponent, people, shared }) => {
    if (shared) return `${game}: ${people.map(({ name }) => name).join(", ")}`;
    const { hasRivals } = lobby.games.find(({ name }) => name === game);
    return `${game}: ${person}${opponent && ` ${hasRivals ? "against" : "with"} ${opponent}`}`;
  };
  const row = (table) => {
    const onclick = () => resolveChoice({ spectate: table.id });
    const watch = element("button", { type: "button", hidden: table.shared, onclick }, "Watch");
    return element("li", {}, element("span", {}, summary(table)), watch);
  };
  fill("tables", tables.map((table) => [table.id, summary(table)]), () =>
    tables.length ? tables.map(row) : [element("li", { className: "note" }, "Nobody, just now.")],
  );
}

function render() {
  renderGames();
  renderOpponents();
  renderSeats();
  renderSettings();
  renderLeaders();
  renderTables();
}

async function refresh() {
  try {
    lobby = await get("lobby", "Lobby");
  } catch (error) {
    return toast(error.message);
  }
  if (!resolveChoice) return;
  render();
  byId("lobby").hidden = false;
}

byId("others").onchange = ({ target }) => {
  opponentByGame.set(selectedGame().name, target.value || undefined);
  render();
};
byId("start").onsubmit = (event) => {
  event.preventDefault();
  const person = byId("person").value;
  const number = (id) => Number(byId(id).value);
  const start = { game: selectedGame().name, person, speed: number("speed") };
  if (selectedGame().seats > 1) {
    Object.assign(start, { opponent: selectedOpponent(), seat: number("seat"), bestOf: number("best-of") });
    start.shared = event.submitter === byId("invite");
  }
  localStorage.setItem("person", person);
  resolveChoice({ start });
};

// Shows the lobby until the person chooses. Resolves with a stream's first command: `start` or `spectate`.
export async function chooseTable() {
  byId("person").value = localStorage.getItem("person") ?? "";
  const poll = setInterval(refresh, POLL_MILLISECONDS);
  const firstCommand = await new Promise((resolve) => {
    resolveChoice = resolve;
    refresh();
  });
  clearInterval(poll);
  resolveChoice = null;
  byId("lobby").hidden = true;
  return firstCommand;
}
