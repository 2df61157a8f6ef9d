// Asking for the name of a class, to add it or to rename it.

import {post} from './api.js';
import {$} from './dom.js';
import {addClass, changed, finishedCount, state} from './state.js';

/** The name that was typed, or '' if the person cancelled. */
async function askForName(question, old = '') {
  const dialog = $('naming');
  $('naming-title').textContent = question;
  $('naming-confirm').textContent = old ? 'Rename' : 'Add the class';
  $('naming-warning').hidden = Boolean(old) || !finishedCount();
  $('class-name').value = old;
  dialog.returnValue = '';
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener('close', resolve, {once: true}));
  document.activeElement.blur();
  return dialog.returnValue && $('class-name').value.trim().normalize('NFC');
}

export async function addNamedClass(question) {
  const name = await askForName(question);
  if (!name) return;
  state.activeClass = name;
  addClass(name);
  changed();
}

export async function renameActiveClass() {
  const old = state.activeClass;
  const name = await askForName('Rename the class in every image', old);
  if (!name || name === old) return;
  const merges = state.classes.includes(name);
  if (merges && !confirm(`Merge “${old}” into “${name}”? This cannot be undone.`)) return;
  try {
    state.renamedAt = (await post('rename', [old, name])).clock;
  } catch (error) {
    return alert(`Not every image was renamed. ${error.message}`);
  }
  const renamed = state.classes.map((each) => (each === old ? name : each));
  Object.assign(state, {classes: [...new Set(renamed)], activeClass: name, undoable: [], redoable: []});
  changed();
}

$('cancel-naming').onclick = () => $('naming').close();
