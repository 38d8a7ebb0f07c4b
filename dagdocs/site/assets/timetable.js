// The schedule page: the reader's season and clock, and the DAGs that start in a chosen hour.
const twoDigits = (number) => String(number).padStart(2, "0");
const clockTime = (minute) => `${twoDigits(Math.floor(minute / 60))}:${twoDigits(minute % 60)}`;

onEach(".dd-schedule", (schedule) => {
  const now = new Date();
  const july = schedule.querySelector('[name="season"][value="1"]');
  if (july) july.checked = now.getUTCMonth() >= 3 && now.getUTCMonth() <= 9;
  const clock = schedule.querySelector(".dd-clock");
  const offset = -now.getTimezoneOffset();
  const hours = `${Math.trunc(Math.abs(offset) / 60)}${offset % 60 ? `:${Math.abs(offset % 60)}` : ""}`;
  if (clock && offset) clock.textContent = `Your clock is UTC${offset > 0 ? "+" : "−"}${hours}.`;

  const status = schedule.querySelector(".dd-status");
  if (!status) return;
  const showHour = () => {
    const hour = new URLSearchParams(location.search).get("hour");
    const season = `[data-season="${july?.checked ? 1 : 0}"]`;
    const bars = [...schedule.querySelectorAll(`${season} .dd-day a`)];
    const chosen = bars.find((bar) => bar.dataset.hour === hour);
    for (const bar of bars) bar.ariaCurrent = bar === chosen ? "true" : null;
    const isKnown = /^([01]\d|2[0-3])$/.test(hour);
    for (const row of schedule.querySelectorAll(".dd-slots tbody tr")) {
      const starts = row.querySelector(season).dataset.starts.split(" ");
      const within = starts.filter((minute) => isKnown && Math.floor(minute / 60) === Number(hour));
      row.hidden = isKnown && !within.length;
      row.querySelector(".dd-within").textContent = within.map(clockTime).join(", ");
      if (within.length) row.querySelector("details")?.setAttribute("open", "");
    }
    status.hidden = !isKnown;
    status.firstChild.textContent = `From ${hour}:00 to ${hour}:59 UTC: ${chosen?.dataset.count ?? "none"}.`;
    if (isKnown) status.closest("details").open = true;
  };
  schedule.addEventListener("change", showHour);
  onAddress(schedule, () => {
    showHour();
    if (location.hash === "#timed") schedule.querySelector("#timed").scrollIntoView();
  });
  showHour();
});
