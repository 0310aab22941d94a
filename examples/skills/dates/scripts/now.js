// ==SkillScript==
// @name         now
// @description  The date and time at this moment.
// @param        zone string An IANA time zone, such as Asia/Tokyo. The user's own unless given.
// ==/SkillScript==

const format = new Intl.DateTimeFormat("sv", { timeZone: args.zone, dateStyle: "short", timeStyle: "short" });
const [moment, { timeZone }] = [new Date(), format.resolvedOptions()];
const [date, time] = format.format(moment).split(" ");
return { date, time, weekday: moment.toLocaleDateString("en", { timeZone, weekday: "long" }), zone: timeZone };
