// The page at a table: paint the gateway's frames, send it the person's input, and rejoin after a drop or a reload.

import { AnalogSender } from "./analog.js";
import { byId, toast } from "./page.js";
import { Picture } from "./paint.js";
import { forgetTableLink, showLink } from "./sharing.js";
import { connect } from "./wire.js";

const RETRY_MILLISECONDS = 500;
const REJOIN_MILLISECONDS = 120_000;
const MAX_SCALE = 1.6;
const NORMAL_CLOSE_CODE = 1000;
const ERROR_CLOSE_CODE = 4000; // After an error, the gateway closes with this plus the gRPC status code.
const KEY_NAMES = {
  ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right",
  " ": "space", Enter: "enter", Shift: "shift",
};

// A key that is no Latin letter is named by its place on a US keyboard, so that every layout can play.
function keyName({ key, code }) {
  const byPlace = /^(?:Key|Digit)(.)$/.exec(code)?.[1];
  return KEY_NAMES[key] ?? (/^[a-z]$/i.test(key) ? key : byPlace)?.toLowerCase();
}

class TableView {
  #screen = byId("screen");
  #picture = new Picture();
  #framesApplied = Promise.resolve(); // A chain of promises, which keeps the frames in order.
  #listeners = new AbortController();
  #heldKeys = new Set();
  #analog = null; // Only a player of a game with analog heads has one.
  #pointer = null;
  #needsPaint = false;
  #droppedAt = null;
  #firstCommand; // Once a frame has brought a ticket, this becomes `rejoin`.
  #stream;
  #retryTimer;
  #onEnd;

  constructor(firstCommand, onEnd) {
    this.#firstCommand = firstCommand;
    this.#onEnd = onEnd;
    const on = (target, type, listener) => target.addEventListener(type, listener, { signal: this.#listeners.signal });
    on(window, "keydown", (event) => this.#onKey(event, true));
    on(window, "keyup", (event) => this.#onKey(event, false));
    on(window, "blur", () => this.#heldKeys.forEach((name) => this.#sendKey(name, false)));
    on(window, "blur", () => this.#analog?.blur());
    on(window, "focus", () => this.#analog?.focus());
    on(document, "visibilitychange", () => (document.hidden ? this.#analog?.blur() : this.#analog?.focus()));
    on(window, "resize", () => (this.#needsPaint = true));
    on(this.#screen, "pointermove", (event) => this.#onPointer(event.pointerType === "touch" ? null : event));
    on(this.#screen, "pointermove", (event) => this.#analog?.move(this.#toScene(event)));
    on(this.#screen, "lostpointercapture", () => this.#analog?.release());
    on(this.#screen, "pointerleave", () => this.#onPointer(null));
    on(this.#screen, "pointerdown", (event) => event.button === 0 && this.#onClick(event));
    this.#screen.hidden = true;
    showLink("");
    byId("loading").hidden = false;
    this.#connect();
    this.#animate();
  }

  #connect() {
    this.#heldKeys.clear();
    this.#stream = connect(
      this.#firstCommand,
      (frame) => this.#onFrame(frame),
      (event) => this.#onClose(event),
    );
  }

  #onFrame(frame) {
    if (frame.ticket && frame.ticket !== this.#firstCommand.rejoin) {
      if (this.#firstCommand.join) forgetTableLink();
      this.#firstCommand = { rejoin: frame.ticket };
      sessionStorage.setItem("ticket", frame.ticket);
    }
    if (frame.refusal || this.#droppedAt) toast(frame.refusal);
    this.#droppedAt = null;
    if (frame.analogSeconds) this.#analog ??= new AnalogSender(this.#stream.send, frame.analogSeconds);
    this.#framesApplied = this.#framesApplied.then(() => this.#picture.apply(frame)).then(() => {
      const { phase, seat, results } = frame.table;
      const outcomes = results.map((result) => result.outcome).join(" ");
      Object.assign(this.#screen.dataset, { phase, seat, outcomes, tick: frame.tick, yourTurn: frame.yourTurn });
      showLink(frame.link);
      this.#needsPaint = true;
    });
  }

  #onClose({ code, reason }) {
    this.#droppedAt ??= Date.now();
    this.#analog = null; // The gateway lets go of everything.
    if (code === NORMAL_CLOSE_CODE || code >= ERROR_CLOSE_CODE) {
      return this.#end(reason || (this.#firstCommand.spectate ? "The table has closed" : ""));
    }
    if (this.#firstCommand.start || this.#firstCommand.join || Date.now() > this.#droppedAt + REJOIN_MILLISECONDS) {
      return this.#end("The gateway does not answer");
    }
    toast("The connection has dropped. Rejoining…");
    this.#retryTimer = setTimeout(() => this.#connect(), RETRY_MILLISECONDS);
  }

  #leave() {
    this.#stream.send({ leave: {} });
    this.#end("");
  }

  #end(message) {
    clearTimeout(this.#retryTimer);
    this.#stream.close();
    this.#listeners.abort();
    sessionStorage.removeItem("ticket");
    Object.keys(this.#screen.dataset).forEach((name) => delete this.#screen.dataset[name]);
    toast(message, 6);
    this.#onEnd();
  }

  #onKey(event, down) {
    const name = keyName(event);
    if (event.key === "Escape" && down) return this.#leave();
    if (event.target === byId("copy")) return;
    if (!name || (down && (event.ctrlKey || event.metaKey || event.altKey))) return;
    event.preventDefault();
    if (this.#heldKeys.has(name) !== down) this.#sendKey(name, down);
  }

  #sendKey(name, down) {
    if (down) this.#heldKeys.add(name);
    else this.#heldKeys.delete(name);
    this.#stream.send({ key: { name, down } });
  }

  #toScene({ offsetX, offsetY }) {
    const scale = this.#picture.canvas.width / this.#screen.clientWidth;
    return [offsetX * scale, offsetY * scale];
  }

  #onPointer(event) {
    this.#pointer = event && this.#toScene(event);
    this.#needsPaint = true;
  }

  #onClick(event) {
    const [x, y] = this.#toScene(event);
    this.#stream.send({ click: { x, y } });
    if (!this.#analog) return;
    this.#screen.setPointerCapture(event.pointerId); // The drag goes on outside the canvas, until the button is up.
    this.#analog.press([x, y]);
  }

  #animate() {
    if (this.#listeners.signal.aborted) return;
    requestAnimationFrame(() => this.#animate());
    this.#analog?.update();
    const canvas = this.#picture.canvas;
    if (!canvas || !this.#needsPaint) return;
    this.#needsPaint = this.#picture.moving;
    const height = innerHeight - byId("share").offsetHeight;
    const scale = Math.min(innerWidth / canvas.width, height / canvas.height, MAX_SCALE);
    const overTarget = this.#picture.paint(this.#screen, scale * devicePixelRatio, this.#pointer);
    this.#screen.style.width = `${canvas.width * scale}px`;
    this.#screen.style.cursor = overTarget ? "pointer" : "";
    this.#screen.hidden = false;
    byId("loading").hidden = true;
  }
}

// Resolves once the person has left the table, or it has closed.
export const joinTable = (firstCommand) => new Promise((resolve) => new TableView(firstCommand, resolve));
