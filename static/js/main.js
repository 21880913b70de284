// What every page loads.
import "./offline.js";
import "./own.js";
import "./stepper.js";
import "./theme.js";
