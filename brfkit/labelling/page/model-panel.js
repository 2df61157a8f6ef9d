// The classes, and how the model is doing.

import {chooseClass} from './actions.js';
import {post} from './api.js';
import {$, element, plural, setChildren, setText} from './dom.js';
import {addNamedClass, renameActiveClass} from './naming.js';
import {changed, colourOf, onChange, state, totalObjects} from './state.js';

const FEW_OBJECTS = 30;

function showClasses() {
  $('rename-class').hidden = !state.activeClass;
  $('rename-class').disabled = state.pending.length > 0;
  const counts = new Map(state.status.classes);
  const rows = state.classes.map((name) => [name, counts.get(name) ?? 0, name === state.activeClass]);
  setChildren($('classes'), rows, ([name, count, isActive], position) => {
    const row = element('button', {className: 'class', title: name, ariaPressed: String(isActive)},
      element('span', {className: 'name'}, name),
      element('span', {className: 'count'}, count.toLocaleString('en')),
      position < 9 ? element('kbd', {}, position + 1) : '');
    row.style.setProperty('--colour', colourOf(name));
    row.onclick = () => chooseClass(name);
    return row;
  });
}

function showLearning() {
  const {learning, warming, model} = state.status;
  const hasEnough = totalObjects() >= state.folder.boxesToStart;
  const isBusy = state.connected && hasEnough && (learning.running || (!model && !learning.error));
  setText($('learning'), !hasEnough ? `They start after ${state.folder.boxesToStart} boxes.`
    : warming ? 'Getting ready. The first run on a machine takes longer.'
      : isBusy ? 'Learning…'
        : learning.error ? 'Cannot learn yet.' : 'Learnt from your labels.');
  $('learning').classList.toggle('busy', isBusy);
  setText($('learning-note'), learning.error);
  $('amount').disabled = !model;
}

function showAccuracy() {
  const {images, objects, right, wrong} = state.status.accuracy;
  const share = (part, whole) => (whole ? `${Math.round((100 * part) / whole)}%` : '–');
  $('figures').hidden = !images;
  setText($('recall'), share(right, objects));
  setText($('precision'), share(right, right + wrong));
  setText($('accuracy-note'), images
    ? `Measured on your ${plural(objects, 'object')} in ${plural(images, 'image')} that brfkit had not yet learnt from.` +
      (objects < FEW_OBJECTS ? ' That is too few to rely on.' : '')
    : 'Not known yet. It is measured when you finish an image that brfkit had not learnt from.');
}

function showModel() {
  const {running, activity, error, notes, file} = state.status.saving;
  $('save-model').disabled = running || !state.connected || totalObjects() < state.folder.boxesToStart;
  $('saving').classList.toggle('busy', running);
  $('saving').classList.toggle('failed', Boolean(error));
  setText($('saving'), running ? `Training. You can keep labelling.\n${activity}`
    : error || (file ? [`Saved in the folder as ${file}.`, ...notes].join('\n')
      : 'This trains more thoroughly than the proposals do.'));
  $('download').hidden = running || !file;
}

[showClasses, showLearning, showAccuracy, showModel].forEach(onChange);

$('add-class').onclick = () => addNamedClass('Name the new class');
$('rename-class').onclick = renameActiveClass;
// If the server has gone, the next poll says so.
$('save-model').onclick = () => post('model').catch(() => {});
$('amount').oninput = ({target}) => {
  state.leastConfidence = 1 - target.valueAsNumber;
  changed();
};
