// A deadline is an instant. The server writes it in UTC, and each reader sees it in their own time zone.

const DEADLINE_FORMAT = new Intl.DateTimeFormat("en-GB", {
  weekday: "long",
  day: "numeric",
  month: "long",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});

export function localizeDeadlines(root) {
  for (const node of root.querySelectorAll("time[datetime]"))
    node.textContent = DEADLINE_FORMAT.format(new Date(node.dateTime));
  for (const input of root.querySelectorAll("input[data-instant]")) {
    const instant = new Date(input.dataset.instant);
    const localTime = new Date(instant - instant.getTimezoneOffset() * 60_000);
    input.defaultValue = localTime.toISOString().slice(0, 16);
  }
}

/** An unchanged input keeps its instant, since a local time is ambiguous when daylight saving ends. */
export function readDeadline(input) {
  return input.value === input.defaultValue ? input.dataset.instant : (new Date(input.value).toJSON() ?? "");
}
