// The least certain pairs, and the answers as the file that `onward stitch --known` takes.

const KNOWN_COLUMNS = "camera_a,track_a,recording_a,camera_b,track_b,recording_b,same";
const storageKey = `onward-review-${data.fingerprint}`;
const download = byId("download");

/** A browser may refuse storage to a local file. Answers then last as long as the page. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** By question number, 1 for one object and 0 for two. */
const answers = withStorage((storage) => JSON.parse(storage.getItem(storageKey))) ?? {};

/** As in Onward's own tables, an apostrophe keeps a spreadsheet from running a name. */
function csvCell(text) {
  const guarded = /^(\s*[=+\-@]|[\t\r])/.test(text) ? `'${text}` : text;
  return /^[\w.-]*$/.test(guarded) ? guarded : `"${guarded.replaceAll('"', '""')}"`;
}

/** The pairs that this run was given are kept, so that each round of review adds to the last. */
function knownFile() {
  const answered = Object.entries(answers).map(([n, same]) => [...data.questions[n].slice(0, 2), same]);
  const cells = (track) => [data.cameras[tracks.camera[track]], tracks.name[track], tracks.recording[track]];
  const lines = [...data.known, ...answered].map(([a, b, same]) =>
    [...[a, b].flatMap(cells).map(csvCell), same].join(","),
  );
  return `${[KNOWN_COLUMNS, ...lines].join("\n")}\n`;
}

function showCount() {
  const count = Object.keys(answers).length;
  download.disabled = count === 0;
  download.textContent = count ? `Download known.csv (${count} answered)` : "Download known.csv";
}

function questionCard(number) {
  const [a, b, chance] = data.questions[number];
  const buttons = ["No", "Yes"].map((word) => element("button", word.toLowerCase(), word));
  const showAnswer = () => buttons.forEach((button, same) => (button.ariaPressed = answers[number] === same));
  buttons.forEach((button, same) => {
    button.onclick = () => {
      if (answers[number] === same) delete answers[number];
      else answers[number] = same;
      withStorage((storage) => storage.setItem(storageKey, JSON.stringify(answers)));
      showAnswer();
      showCount();
    };
  });
  showAnswer();
  const verdict = tracks.identity[a] === tracks.identity[b] ? "joined" : "left apart";
  const gap = duration(tracks.start[b] - tracks.end[a]);
  const belief = element("span", "", `${percent(chance)}, ${verdict} · gap ${gap}`);
  return element(
    "article",
    "card question",
    element("div", "pair", trackFigure(a, EXIT), trackFigure(b, ENTRY)),
    element("div", "answer", element("p", "", element("b", "", "The same one?"), belief), buttons[1], buttons[0]),
  );
}

if (data.questions.length) {
  paged(byId("question-list"), byId("question-pager"), 6, "pairs", questionCard)([...data.questions.keys()]);
  showCount();
  download.onclick = () => {
    const href = URL.createObjectURL(new Blob([knownFile()], { type: "text/csv" }));
    Object.assign(element("a"), { href, download: "known.csv" }).click();
  };
} else {
  byId("question-pager").remove();
}
