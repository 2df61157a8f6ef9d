// Each part of the page wires itself up when it is imported.

import './bars.js';
import './image-list.js';
import './keyboard.js';
import './model-panel.js';
import './overlay.js';
import {$} from './dom.js';
import {start} from './loading.js';
import {state} from './state.js';

await start();
$('folder-name').textContent = state.folder.name;
document.title = `${state.folder.name} · brfkit label`;
