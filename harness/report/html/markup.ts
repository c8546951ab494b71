// HTML from templates in which every value is text unless it is itself markup.

import findingStyle from './findings.css.js';
import pageStyle from './page.css.js';

export class Markup {
  constructor(readonly source: string) {}
}

type Content = Markup | string | number | false | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === false || content === undefined) return '';
  if (typeof content === 'object') return content.map(sourceOf).join('');
  return String(content).replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`);
}

export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, index) => part + sourceOf(values[index])).join(''));
}

interface PageOptions {
  /** By default the page may load nothing. */
  policy?: string;
  /** Beside those that all pages share. */
  styles?: readonly string[];
}

/** A whole page, in light and dark. */
export function page(title: string, body: Markup, options: PageOptions = {}): string {
  const { policy = "default-src 'none'; script-src 'unsafe-inline'", styles = [] } = options;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${new Markup([pageStyle, findingStyle, ...styles].join('\n'))}</style>
</head>
<body>
${body}
</body>
</html>
`.source;
}
