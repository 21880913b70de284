// What a page with a screen loads as well.
import "./controls.js";
import "./picker.js";
import "./share.js";
