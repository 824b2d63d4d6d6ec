// The Streamlit component. It is sent inline, loads the app's script once, and gives it a parent element.

export default function ({ parentElement, data }) {
  const assets = new URL(data.assets, window.location.href);
  window.ensembleApp ??= import(new URL("shell/web/live_app.js", assets)).then(
    ({ LiveApp }) => new LiveApp(assets, JSON.parse(document.getElementById("ensemble-setup").textContent)),
  );
  window.ensembleApp.then((app) => app.page.mountRegion(data.region, parentElement, data.html));
}
