// Provides WebGazer's API from Foveate's WebSocket. Load it from Foveate, whose address it then uses:
// <script src="http://127.0.0.1:4243/webgazer.js"></script>
(() => {
  "use strict";

  const SOCKET_URL = `ws://${new URL(document.currentScript.src).host}/`;
  const MAX_SAMPLE_AGE_MS = 250;
  const MIN_LEARN_INTERVAL_MS = 150;

  let socket = null;
  let connecting = null;
  let prediction = null;
  let lastPolled = null;
  let gazeListener = null;
  let isPaused = false;
  let isDotEnabled = false;
  let keepsClicks = false;
  let startTime = 0;
  let lastLearnTime = -Infinity;
  let measuredFrame = null;
  const tracker = { predictionReady: false };

  // A mouse event gives the exact size of the browser's frame; until the first, it is estimated.
  addEventListener("mousemove", (event) => {
    measuredFrame = { x: event.screenX - event.clientX - screenX, y: event.screenY - event.clientY - screenY };
  });
  addEventListener("resize", () => (measuredFrame = null));

  // The viewport's top left corner on its monitor, in CSS pixels.
  function getViewportOrigin() {
    const border = (outerWidth - innerWidth) / 2;
    const frame = measuredFrame ?? { x: border, y: outerHeight - innerHeight - border };
    const monitorLeft = screen.left ?? (screen.isExtended ? screen.availLeft : 0);
    const monitorTop = screen.top ?? (screen.isExtended ? screen.availTop : 0);
    return { x: screenX + frame.x - monitorLeft, y: screenY + frame.y - monitorTop };
  }

  function getOverlay(id, style) {
    let element = document.getElementById(id);
    if (!element) {
      element = Object.assign(document.createElement("div"), { id });
      element.style.cssText = `position: fixed; z-index: 99999; pointer-events: none; display: none; ${style}`;
      document.documentElement.append(element);
    }
    return element;
  }

  const getDot = () =>
    getOverlay("webgazerGazeDot", "width: 14px; height: 14px; margin: -7px; border-radius: 50%; background: #2b8cff");
  // jsPsych enables its Continue button when this element's border turns green.
  const getFaceBox = () =>
    getOverlay(
      "webgazerFaceFeedbackBox",
      "top: 60px; left: calc(50% - 120px); width: 240px; border: 4px solid red; font: 18px/120px sans-serif; text-align: center",
    );

  function handleSample(sample) {
    tracker.predictionReady = sample.head_z_mm != null;
    const borderColor = tracker.predictionReady ? "green" : "red";
    const faceBox = getFaceBox();
    if (faceBox.style.borderColor !== borderColor || !faceBox.textContent) {
      faceBox.textContent = tracker.predictionReady ? "Face in view" : "No face in view";
      faceBox.style.borderColor = borderColor;
    }
    const origin = getViewportOrigin();
    prediction = sample.on_screen
      ? {
          x: sample.x * screen.width - origin.x,
          y: sample.y * screen.height - origin.y,
          t: performance.now() - 1000 * sample.latency_s,
        }
      : null;
    if (isPaused) return;
    if (isDotEnabled) {
      getDot().style.display = prediction ? "block" : "none";
      if (prediction) Object.assign(getDot().style, { left: `${prediction.x}px`, top: `${prediction.y}px` });
    }
    gazeListener?.(prediction, performance.now() - startTime);
  }

  function sendCommand(command) {
    if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(command));
  }

  const learnFromClick = (event) => webgazer.recordScreenPosition(event.clientX, event.clientY);

  const webgazer = {
    params: {},
    begin() {
      isPaused = false;
      webgazer.addMouseEventListeners();
      connecting ??= new Promise((resolve, reject) => {
        startTime = performance.now();
        socket = new WebSocket(SOCKET_URL);
        socket.onopen = () => resolve(webgazer);
        socket.onmessage = (event) => handleSample(JSON.parse(event.data));
        socket.onclose = () => {
          handleSample({});
          connecting = null;
          reject(new Error(`Foveate is not streaming, or does not allow the origin ${location.origin}`));
        };
      });
      return connecting;
    },
    // Each sample is returned once, so that polling faster than the camera repeats none.
    async getCurrentPrediction() {
      if (!prediction || prediction === lastPolled || performance.now() - prediction.t > MAX_SAMPLE_AGE_MS) return null;
      return (lastPolled = prediction);
    },
    getTracker: () => tracker,
    isReady: () => socket?.readyState === WebSocket.OPEN,
    detectCompatibility: () => true,
  };

  const ignoreCall = () => {};
  const chainedMethods = {
    end() {
      webgazer.removeMouseEventListeners();
      socket?.close();
    },
    pause: () => (isPaused = true),
    resume: () => (isPaused = false),
    setGazeListener: (listener) => (gazeListener = listener),
    clearGazeListener: () => (gazeListener = null),
    recordScreenPosition(x, y) {
      if (performance.now() - lastLearnTime < MIN_LEARN_INTERVAL_MS) return;
      lastLearnTime = performance.now();
      const origin = getViewportOrigin();
      const point = { x: (x + origin.x) / screen.width, y: (y + origin.y) / screen.height };
      sendCommand({ type: "learn", ...point, temporary: !keepsClicks });
    },
    // By default the clicks end with the page, so that they do not calibrate the next participant.
    saveDataAcrossSessions: (isEnabled) => (keepsClicks = isEnabled),
    clearData: () => sendCommand({ type: "clear" }),
    addMouseEventListeners: () => document.addEventListener("click", learnFromClick, true),
    removeMouseEventListeners: () => document.removeEventListener("click", learnFromClick, true),
    showPredictionPoints(isVisible) {
      isDotEnabled = isVisible;
      getDot().style.display = "none";
    },
    showFaceFeedbackBox: (isVisible) => (getFaceBox().style.display = isVisible ? "block" : "none"),
    // The page never receives the camera image, and Foveate chooses its own models and filters.
    showVideo: ignoreCall,
    showVideoPreview: ignoreCall,
    showFaceOverlay: ignoreCall,
    setRegression: ignoreCall,
    setTracker: ignoreCall,
    applyKalmanFilter: ignoreCall,
  };
  for (const [name, method] of Object.entries(chainedMethods)) {
    webgazer[name] = (...values) => (method(...values), webgazer);
  }

  window.webgazer = webgazer;
})();
