import { ArrowDown } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Button, IconButton } from "../kit/controls";
import { Folded, Loading, LongText } from "../kit/states";
import { Markdown } from "./markdown";
import { type Deeds, Message, Thinking } from "./message";
import { Questions } from "./questions";
import type { Live, Reader } from "./use_transcript";

const FORMATTED_AT_ONCE = 12;
const READ_AHEAD_PX = 3000;
const NEAR_THE_END_PX = 200;

function statusWords(status: Margay.Status | undefined): string {
  switch (status?.type) {
    case "queued":
      return "Waiting for its turn…";
    case "retrying":
      return `Trying again, ${status.attempt} of ${status.maxRetries}: ${status.error}`;
    case "approval":
      return `Waiting for you to allow ${status.tool}…`;
    case "question":
      return "Waiting for your answer…";
    case "compacting":
      return "Compacting the history…";
    default:
      return "Working…";
  }
}

function Writing({ live }: { live: Live }): JSX.Element {
  return (
    <article class="message assistant live" aria-label="Model" aria-busy>
      <Thinking text={live.thinking} going={!live.text} />
      {live.text && <Markdown text={live.text} />}
      <Loading words={statusWords(live.status)} />
    </article>
  );
}

/** Its scroller runs from the bottom, so it follows a reply and holds still when earlier messages are added. */
export function Messages({ reader, deeds, at }: { reader: Reader; deeds: Deeds; at?: string }): JSX.Element {
  const { messages, start, facts, live, warnings } = reader.state;
  const scroller = useRef<HTMLElement>(null);
  const [away, setAway] = useState(false);
  const list = useMemo(
    () =>
      messages.map((message, index) => (
        <Message key={message.id} message={message} deeds={deeds} plain={index < messages.length - FORMATTED_AT_ONCE} />
      )),
    [messages, deeds.busy],
  );
  function scrolled(): void {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = scroller.current ?? {};
    setAway(scrollTop < -NEAR_THE_END_PX);
    if (scrollTop < 0 && scrollHeight - clientHeight + scrollTop < READ_AHEAD_PX) void reader.showEarlier();
  }
  const found = messages.find(({ id }) => id === at)?.id;
  useLayoutEffect(() => document.getElementById(found ?? "")?.scrollIntoView({ block: "start" }), [found]);
  useEffect(() => void (live && !away && scroller.current?.scrollTo({ top: 0 })), [live]);
  return (
    <div class="messages">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section ref={scroller} class="scroller" aria-label="Messages" tabIndex={0} onScroll={scrolled}>
        <div>
          {start > 0 && <Button onClick={() => reader.showEarlier()}>Show earlier messages</Button>}
          {start === 0 && facts?.system && (
            <Folded class="thinking" summary="System prompt">
              <LongText text={facts.system} />
            </Folded>
          )}
          {messages.length === 0 && !live && <p class="faint">Nothing has been said yet.</p>}
          {list}
          {live && <Writing live={live} />}
          {live && <Questions which={deeds.which} />}
          {warnings.map((warning) => (
            <p key={warning} class="faint said" role="note">
              {warning}
            </p>
          ))}
        </div>
      </section>
      {away && (
        <IconButton icon={ArrowDown} label="Go to the end" onClick={() => scroller.current?.scrollTo({ top: 0 })} />
      )}
    </div>
  );
}
