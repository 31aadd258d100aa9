// The report: videos whose data, pictures and sound are in the page itself.

const COMPARED_WORDS = 20;

const dataOf = (name) => [...document.querySelectorAll(`script.${name}`)].map((block) => block.textContent);
const videos = dataOf("video").map((text) => JSON.parse(text));

// A copy is stored in parts, because browsers limit the length of a string.
function unpackCopy(index) {
  const parts = dataOf(`copy-${index}`).map((text) => {
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
    return bytes;
  });
  return parts.length ? URL.createObjectURL(new Blob(parts, { type: "video/mp4" })) : "";
}

function openVideo(index) {
  const video = videos[index];
  video.source ||= unpackCopy(index);
  if (video !== shown) showVideo(video, video.source);
}

function overlap(first, second) {
  const [a, b] = [first, second].map(({ graph }) => graph.keywords.slice(0, COMPARED_WORDS).map(({ word }) => word));
  return (2 * a.filter((word) => b.includes(word)).length) / (a.length + b.length || 1);
}

function overlapCell(share) {
  const cell = element("td", {}, `${Math.round(100 * share)}%`);
  cell.style.background = `rgb(47 129 247 / ${0.75 * share})`;
  return cell;
}

function showTogether(merged) {
  showDrawing(byId("merged"), merged.svg, {
    node(id) {
      const { word, inputs, start } = merged.graph.nodes[id];
      openVideo(inputs[0]);
      focusViewer();
      play(shown.graph.nodes.find((node) => node.word === word)?.start ?? start);
    },
  });
  const columns = videos.map((video, i) => element("th", { scope: "col", title: video.name }, `${i + 1}`));
  const rows = videos.map((video, i) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, `${i + 1}. ${video.name}`),
      ...videos.map((other) => overlapCell(overlap(video, other))),
    ),
  );
  byId("overlap").append(element("tr", {}, element("td"), ...columns), ...rows);
  byId("together").hidden = false;
}

function videoCard(video, index) {
  const { duration, steps } = video.graph;
  return card(
    () => {
      openVideo(index);
      focusViewer();
    },
    thumbnail(video.poster),
    element("strong", {}, video.name),
    element("span", { className: "quiet" }, `${clock(duration)} · ${steps.length} step${steps.length === 1 ? "" : "s"}`),
  );
}

openVideo(0);
if (videos.length > 1) {
  byId("cards").className = "strip";
  byId("cards").append(...videos.map(videoCard));
  showTogether(JSON.parse(dataOf("merged")[0]));
}
