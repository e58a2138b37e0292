// What the journeys and the review share. Users' text only ever goes into text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const { tracks } = data;
const dated = data.utcOffset !== null;
const [ENTRY, EXIT] = [0, 1];

const byId = (id) => document.getElementById(id);
const thousands = (count) => count.toLocaleString("en");
const percent = (chance) => (chance > 0.995 ? ">99%" : `${Math.round(100 * chance)}%`);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function duration(seconds) {
  const size = Math.abs(seconds);
  const [unit, name] = size < 100 ? [1, "s"] : size < 6000 ? [60, "min"] : [3600, "h"];
  return `${seconds < 0 ? "−" : ""}${(size / unit).toFixed(1)} ${name}`;
}

/** A time on the site's clock, as the search's fields write it. */
function fieldTime(seconds) {
  if (!dated) return (data.origin + seconds).toFixed(1);
  return new Date(1000 * (data.origin + seconds + data.utcOffset)).toISOString().slice(0, 19);
}

/** The reverse of `fieldTime`. NaN for an empty field. */
function fieldSeconds(text) {
  return (dated ? Date.parse(`${text}Z`) / 1000 - data.utcOffset : parseFloat(text)) - data.origin;
}

const fullTime = (seconds) => (dated ? fieldTime(seconds).replace("T", " ") : `${fieldTime(seconds)} s`);
const shortTime = (seconds) => (dated ? fieldTime(seconds).slice(11) : fullTime(seconds));

function coloured(made, track) {
  made.style.setProperty("--camera", data.colours[tracks.camera[track]]);
  return made;
}

const recordings = data.cameras.map(() => new Set());
tracks.recording.forEach((name, track) => recordings[tracks.camera[track]].add(name));

/** A track's crops, above its camera, its name and the time at which it began or ended. */
function trackFigure(track, end) {
  const camera = tracks.camera[track];
  const name = `track ${tracks.name[track]}`;
  const recording = recordings[camera].size > 1 ? ` of ${tracks.recording[track]}` : "";
  const crops = [ENTRY, EXIT].map((side) => data.crops[side][track]).filter(Boolean);
  const images = crops.map((crop) =>
    Object.assign(new Image(), { src: `data:image/webp;base64,${crop}`, alt: name }),
  );
  const frame = element("div", "crops", ...images);
  for (const image of images) {
    image.onload = () => image.naturalWidth > image.naturalHeight && frame.classList.add("wide");
  }
  const time = shortTime((end === ENTRY ? tracks.start : tracks.end)[track]);
  const caption = element(
    "figcaption",
    "",
    element("b", "camera", data.cameras[camera]),
    element("span", "", `${name}${recording} · ${time.replace(" ", "\u00a0")}`),
  );
  return coloured(element("figure", "track", frame, caption), track);
}

/** Show a list a page at a time, so that the document stays small. Returns its setter. */
function paged(list, pager, size, noun, draw) {
  const [previous, status, next] = pager.children;
  let [items, first] = [[], 0];
  function show() {
    const page = items.slice(first, first + size);
    list.replaceChildren(...page.map(draw));
    const range = `${thousands(first + 1)}–${thousands(first + page.length)}`;
    status.textContent = page.length ? `${range} of ${thousands(items.length)} ${noun}` : `No ${noun}`;
    previous.disabled = first === 0;
    next.disabled = first + size >= items.length;
  }
  for (const [button, step] of [[previous, -size], [next, size]]) {
    button.onclick = () => {
      first += step;
      show();
      list.scrollIntoView();
    };
  }
  return (found) => {
    [items, first] = [found, 0];
    show();
  };
}
