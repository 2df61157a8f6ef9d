// The images: the next few to label, the list of all, and their problems.

import {$, element, plural, setChildren, setText} from './dom.js';
import {openImage} from './loading.js';
import {changed, finishedCount, onChange, state, upcoming} from './state.js';

const ROW_HEIGHT = 30;
const THUMBNAILS = 3;

let matches = null;
let scrolledTo = null;
const thumbnails = new Map();

function matching() {
  const wanted = $('search').value.trim().toLowerCase();
  return state.folder.images.flatMap((name, index) => (name.toLowerCase().includes(wanted) ? [index] : []));
}

function rowElement({position, index, isOpen, kind, objects, proposed}) {
  const name = state.folder.images[index];
  const title = `${name}: ${kind}, ${plural(objects, 'object')}${proposed ? `, ${proposed} proposed` : ''}`;
  const row = element('button', {className: `row ${kind}`, title, ariaCurrent: String(isOpen), value: index},
    element('span', {className: 'name'}, name),
    element('span', {className: 'count'}, objects || kind === 'finished' ? objects : ''),
    element('span', {className: 'count proposed'}, proposed ? `+${proposed}` : ''));
  row.style.top = `${position * ROW_HEIGHT}px`;
  return row;
}

/** Only the rows in sight are made, since a folder may have thousands. */
function showRows() {
  const list = $('list');
  matches ??= matching();
  $('rows').style.height = `${matches.length * ROW_HEIGHT}px`;
  if (scrolledTo !== state.index) {
    scrolledTo = state.index;
    const top = matches.indexOf(state.index) * ROW_HEIGHT;
    const isInSight = top >= list.scrollTop && top + ROW_HEIGHT <= list.scrollTop + list.clientHeight;
    if (top >= 0 && !isInSight) list.scrollTop = top - list.clientHeight / 2;
  }
  const first = Math.floor(list.scrollTop / ROW_HEIGHT);
  const inSight = matches.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 1);
  setChildren($('rows'), inSight.map((index, offset) => {
    const {state: progress = 'new', objects = 0, proposed = 0} = state.rows.get(index) ?? {};
    const kind = state.status.unreadable.includes(index) ? 'unreadable' : progress;
    return {position: first + offset, index, isOpen: index === state.index, kind, objects, proposed};
  }), rowElement);
}

function thumbnail(index) {
  if (!thumbnails.has(index)) {
    const name = state.folder.images[index];
    const picture = element('img', {src: `api/images/${index}/thumbnail`, alt: name});
    thumbnails.set(index, element('button', {title: name, value: index}, picture));
  }
  return thumbnails.get(index);
}

function showSummary() {
  const total = state.folder.images.length - state.status.unreadable.length;
  const finished = finishedCount();
  setText($('finished-count'), `${finished.toLocaleString('en')} of ${total.toLocaleString('en')} finished`);
  $('finished-share').value = total && finished / total;
  const next = state.status.model ? upcoming().slice(0, THUMBNAILS) : [];
  $('upcoming-section').hidden = !next.length;
  setChildren($('upcoming'), next, thumbnail);
}

function showProblems() {
  $('problems-section').hidden = !state.status.problems.length;
  setChildren($('problems'), state.status.problems, (problem) => element('li', {}, problem));
}

[showSummary, showRows, showProblems].forEach(onChange);

// The rows are rebuilt as counts come in, which would lose a click between press and release.
for (const type of ['pointerdown', 'click']) {
  document.querySelector('nav').addEventListener(type, ({target, detail}) => {
    const index = Number(target.closest('button')?.value ?? state.index);
    if (index !== state.index && (type === 'pointerdown' || !detail)) openImage(index);
  });
}
$('list').onscroll = changed;
$('search').oninput = () => {
  matches = scrolledTo = null;
  changed();
};
