// What every page loads.
import "./controls.js";
import "./picker.js";
import "./share.js";
import "./theme.js";
