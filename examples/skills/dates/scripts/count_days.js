// ==SkillScript==
// @name         count_days
// @description  Counts days from one date to another, or finds the date so many days away. The first day is not counted.
// @param        from string [required] YYYY-MM-DD
// @param        to string YYYY-MM-DD
// @param        add number Days to add in place of `to`; negative goes back.
// @param        kind string [calendar,working] Working days leave out the user's days off and holidays.
// @timeout      10
// ==/SkillScript==

const DAY = 86_400_000;
const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const textOf = (time) => new Date(time).toISOString().slice(0, 10);
const weekdayOf = (time) => WEEKDAYS[new Date(time).getUTCDay()];

function timeOf(text) {
  const time = Date.parse(text);
  if (Number.isNaN(time) || textOf(time) !== text) throw new Error(`"${text}" is not a date of the form YYYY-MM-DD.`);
  return time;
}

if ((args.to === undefined) === (args.add === undefined)) throw new Error("Give either `to` or `add`.");
const holidays = new Set((CAT_CONFIG.HOLIDAYS?.match(/[^\s,;]+/g) ?? []).map(timeOf));
const counts = (time) => args.kind !== "working" || !(CAT_CONFIG.WEEKEND.includes(weekdayOf(time)) || holidays.has(time));
const goal = args.to === undefined ? undefined : timeOf(args.to);
let [time, days] = [timeOf(args.from), 0];
const step = Math.sign(args.add ?? goal - time);
while (goal === undefined ? Math.abs(days) < Math.abs(args.add) : time !== goal) {
  time += step * DAY;
  if (counts(time)) days += step;
}
return { date: textOf(time), weekday: weekdayOf(time), days };
