// What every page loads.
import "./controls.js";
import "./offline.js";
import "./own.js";
import "./picker.js";
import "./share.js";
import "./theme.js";
