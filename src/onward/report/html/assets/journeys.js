// Journeys as strips of crops on a timeline, and the search through them.

const ACTIVITY_BINS = 60;
const DOUBTFUL = 0.9;

let nextTrack = 0;
const journeys = data.journeys.tracks.map((count, number) => {
  const rows = Array.from({ length: count }, () => nextTrack++);
  return {
    rows,
    identity: tracks.identity[rows[0]],
    label: data.journeys.label[number],
    start: tracks.start[rows[0]],
    end: rows.reduce((end, row) => Math.max(end, tracks.end[row]), -Infinity),
    weakest: rows.reduce((least, row) => Math.min(least, tracks.probability[row] ?? 2), 2),
  };
});
const binSeconds = journeys.reduce((end, journey) => Math.max(end, journey.end), 1) / ACTIVITY_BINS;
const orders = {
  longest: (a, b) => b.rows.length - a.rows.length || a.start - b.start,
  earliest: (a, b) => a.start - b.start,
  weakest: (a, b) => a.weakest - b.weakest || a.start - b.start,
};

const form = byId("search");
const fields = form.elements;
const labels = [...new Set(data.journeys.label)].sort();
let isHit = () => false;

function step(before, track) {
  const chance = tracks.probability[track];
  return element(
    "div",
    chance < DOUBTFUL ? "step doubtful" : "step",
    element("span", "", duration(tracks.start[track] - tracks.end[before])),
    element("b", "", percent(chance)),
  );
}

function timeline({ rows, start, end }) {
  const share = (seconds) => `${(100 * seconds) / (end - start || 1)}%`;
  const spans = rows.map((track) => {
    const span = coloured(element("i"), track);
    span.style.left = share(tracks.start[track] - start);
    span.style.width = share(tracks.end[track] - tracks.start[track]);
    span.title = `${data.cameras[tracks.camera[track]]}, track ${tracks.name[track]}`;
    return span;
  });
  return element("div", "timeline", fullTime(start), element("div", "", ...spans), shortTime(end));
}

function journeyCard(journey) {
  const strip = journey.rows.flatMap((track, number) => {
    const figure = trackFigure(track, ENTRY);
    figure.classList.toggle("hit", isHit(track));
    return number ? [step(track - 1, track), figure] : [figure];
  });
  const facts = [journey.label, duration(journey.end - journey.start)].filter(Boolean).join(" · ");
  return element(
    "article",
    "card journey",
    element("div", "facts", element("h3", "", `#${journey.identity}`), element("span", "", facts)),
    element("div", "strip", ...strip),
    timeline(journey),
  );
}

const showJourneys = paged(byId("journey-list"), byId("journey-pager"), 8, "journeys", journeyCard);

function drawActivity(found, from, to) {
  const counts = Array(ACTIVITY_BINS).fill(0);
  const bin = (seconds) => Math.min(Math.floor(seconds / binSeconds), ACTIVITY_BINS - 1);
  for (const { start, end } of found) for (let k = bin(start); k <= bin(end); k++) counts[k]++;
  const tallest = Math.max(1, ...counts);
  const bars = counts.map((count, k) => {
    const [start, middle, end] = [k, k + 0.5, k + 1].map((edge) => edge * binSeconds);
    const bar = element("i", middle < from || middle > to ? "outside" : "");
    bar.style.setProperty("--height", `${(100 * count) / tallest}%`);
    bar.title = `${fullTime(start)}: ${thousands(count)} under way`;
    bar.onclick = () => {
      [fields.from.value, fields.to.value] = [start, end].map(fieldTime);
      search();
    };
    return bar;
  });
  byId("activity").replaceChildren(...bars);
}

/** Camera, track and time must hold for one and the same track of a journey. */
function search() {
  const camera = fields.camera.selectedIndex - 1;
  const label = labels[fields.label.selectedIndex - 1];
  const name = fields.track.value.trim();
  const identity = fields.journey.value.trim().replace("#", "");
  const [from, to] = [fields.from.value, fields.to.value].map(fieldSeconds);
  const named = (track) =>
    (camera < 0 || tracks.camera[track] === camera) && (!name || tracks.name[track] === name);
  const during = (start, end) => !(end < from || start > to);
  const seen = (track) => named(track) && during(tracks.start[track], tracks.end[track]);
  const byTrack = camera >= 0 || name !== "";
  isHit = (track) => byTrack && seen(track);

  const atAnyTime = journeys.filter(
    (journey) =>
      (label === undefined || journey.label === label) &&
      (!identity || String(journey.identity) === identity) &&
      journey.rows.some(named),
  );
  const found = atAnyTime.filter(({ rows, start, end }) =>
    byTrack ? rows.some(seen) : during(start, end),
  );
  drawActivity(atAnyTime, from, to);
  showJourneys(found.sort(orders[fields.order.value]));
}

data.cameras.forEach((name) => fields.camera.add(new Option(name)));
labels.forEach((name) => fields.label.add(new Option(name || "unlabelled")));
byId("activity-axis").append(
  element("span", "", fullTime(0)),
  element("span", "", "Journeys under way; click for a time"),
  element("span", "", fullTime(ACTIVITY_BINS * binSeconds)),
);
form.oninput = search;
form.onsubmit = (event) => event.preventDefault();
form.onreset = () => setTimeout(search); // The fields are emptied after this event.
search();
