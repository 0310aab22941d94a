import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { LongText } from "../kit/states";
import { showMarkdown } from "./markdown_blocks";

const LONGEST = 100_000;
const MOST_MARKS = 2000;

/** The parser's time grows with the square of the marks in a paragraph. Code has no paragraphs. */
function isKnotted(text: string): boolean {
  const prose = text.split("```").filter((_, index) => index % 2 === 0);
  const paragraphs = prose.flatMap((part) => part.split(/\n\n|\n(?=\||[-*] |\d+\. )/));
  return paragraphs.some((paragraph) => (paragraph.match(/[[(*_~`<>]/g)?.length ?? 0) > MOST_MARKS);
}

function Formatted({ text, onFailure }: { text: string; onFailure(): void }): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    try {
      if (parent.current) showMarkdown(parent.current, text);
    } catch {
      onFailure();
    }
  }, [text]);
  return <div class="markdown" ref={parent} />;
}

export function Markdown({ text, plain }: { text: string; plain?: boolean }): JSX.Element {
  const [failed, setFailed] = useState(false);
  if (plain || failed || text.length > LONGEST || isKnotted(text)) return <LongText text={text} />;
  return <Formatted text={text} onFailure={() => setFailed(true)} />;
}
