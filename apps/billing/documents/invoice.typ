// The layout of an invoice. `content.py` supplies every word as a string, which is never markup.
//
// Typst lays a cell out once to measure its row and once more to fill it, so a table inside a grid
// costs four times its text, and an `auto` column adds another. Hence `beside`, and fixed widths.

#import "common.typ": *
#let words = data.words
#let (taken, fed) = (accent, rgb("#e69a3c"))

// Typst reuses the layout of text that the last invoice had too, but only under the same rules. So
// no rule that covers the page may hold what differs between invoices, nor `data` as a whole.
#[
  #set document(title: data.title + " " + data.number, author: data.supplier.first(), date: none)
  #metadata(data.number) <number>
]
#let small-print = data.small_print.join("  ·  ")
#set text(font: font, size: 9.5pt, fill: ink, lang: data.language, number-width: "tabular")
#set table(stroke: none, inset: (x: 0pt, y: 3pt), column-gutter: 0pt)
#set page(paper: "a4", margin: (x: 20mm, top: 16mm, bottom: foot-margin), footer: context {
  set text(7.5pt, quiet)
  grid(columns: (1fr, auto), gutter: 8mm, small-print,
    [#query(<number>).first().value #h(1em) #counter(page).display("1 / 1", both: true)])
  legal
})
#show heading.where(level: 1): set text(18pt, weight: "semibold")
#show heading.where(level: 1): set block(above: 8mm)
#show heading.where(level: 2): set text(11.5pt, accent, weight: "semibold")
#show heading.where(level: 2): set block(above: 5.5mm, below: 2mm)

#let semibold = text.with(weight: "semibold")
#let faint = text.with(fill: quiet)
// Typst remembers what a function of ours returns, so each is compiled once.
#let pattern(source) = regex(source)
// A name or an id that is too long for its column may break between any two letters.
#let wrapping(body) = { show pattern("[^ ]{21,}"): word => word.text.clusters().join(box()); body }
#let unbroken(body) = { show pattern("[A-Za-z0-9]+(-[A-Za-z0-9]+)+"): box; body }
#let beside(gap, ..columns) = stack(dir: ltr, spacing: gap,
  ..columns.pos().map(((width, body)) => block(width: width, breakable: false, body)))
#let facts(rows) = table(columns: (28mm, 1fr), inset: (x: 0pt, y: 2.4pt),
  ..rows.map(((label, value)) => (faint(label), value)).flatten())
#let sums(rows) = table(columns: (1fr, 35mm), align: (left, right),
  ..rows.slice(0, -1).flatten(), table.hline(stroke: 0.6pt + ink), ..rows.last().map(semibold))

// Bars are in Wh or litres, and the scale in whole kWh or m³.
#let chart(bars, height: 24mm) = {
  let highest = calc.max(1000, ..bars.map(bar => calc.max(bar.at(1), bar.at(2)))) / 1000
  let magnitude = calc.pow(10, int(calc.log(highest)))
  let top-value = calc.ceil(highest / magnitude / 2) * magnitude * 2
  let has-export = bars.any(bar => bar.at(2) > 0)
  let (axis, series) = (8mm, if has-export { (taken, fed) } else { (taken,) })
  let step = (99mm - axis) / bars.len()
  let width = calc.min(step * 0.72, 9mm) / series.len()
  set text(7pt, quiet)
  block(width: 100%, height: height + 5mm, {
    for share in (0, 0.5, 1) {
      let y = height * (1 - share)
      place(dx: axis, dy: y, line(length: 100% - axis, stroke: 0.4pt + rule))
      place(dy: y - 2.5pt, block(width: axis - 1.5mm, align(right, str(int(top-value * share)))))
    }
    for (n, colour) in series.enumerate() {
      let (first, scale) = (axis + (step - width * (series.len() - 1)) / 2 + width * n, height / 1000 / top-value)
      place(curve(stroke: width + colour, ..bars.enumerate().map(((index, bar)) => (
        curve.move((first + step * index, height)), curve.line((0pt, -scale * bar.at(n + 1)), relative: true),
      )).flatten()))
    }
    for index in range(0, bars.len(), step: calc.ceil(bars.len() / 16)) {
      let x = axis + step * (index + 0.5)
      place(dx: x - 5mm, dy: height + 2mm, block(width: 10mm, align(center, bars.at(index).first())))
    }
  })
  let key(colour, label) = [#h(3mm) #box(square(size: 5pt, fill: colour)) #label]
  block(above: 1mm)[#data.chart.title #h(1fr) #key(taken, words.imported) #if has-export { key(fed, words.exported) }]
}

#wrapping({
  beside(6mm, (96mm, masthead(data.supplier.first())),
    (68mm, faint(sender(data.supplier).join(linebreak()))))
  v(6mm, weak: true)
  beside(6mm, (96mm, pad(top: 3mm, text(10.5pt, data.customer.join(linebreak())))),
    (68mm, facts(data.references)))
})

= #data.title
#facts(data.supply)

#block(fill: tint, inset: (x: 5mm, y: 4mm), radius: 2mm, width: 100%, above: 5mm, grid(
  columns: (auto, 1fr) + if data.code != none { (auto,) }, gutter: 9mm, align: horizon,
  [#faint(data.due.first()) \ #text(20pt, weight: "semibold", data.due.last())],
  unbroken(data.sentences.join(parbreak())),
  ..if data.code != none {
    (stack(spacing: 1.5mm, image(bytes(data.code), width: 26mm), align(center, text(7.5pt, quiet, words.scan))),)
  }))

#if data.summary.len() > 0 [
  == #words.summary
  #sums(data.summary)
]

#if data.volumes.len() > 0 [
  == #words.usage
  #beside(9mm,
    (62mm, table(columns: (1fr, auto), align: (left, right), ..data.volumes.map(((label, value, is-part)) =>
      if is-part { (faint(h(3mm) + label), faint(value)) } else { (label, value) }).flatten())),
    (99mm, if data.chart.bars.len() > 0 { chart(data.chart.bars) }))
]
#if data.notes.len() > 0 { block(above: 3mm, faint(data.notes.join(" "))) }

#if data.registers.len() > 0 [
  == #words.registers
  #let (header, ..readings) = data.registers
  #wrapping(table(columns: (32mm, 1fr, 32mm) + (24mm,) * (header.len() - 3),
    align: (x, _) => if x > 2 { right } else { left },
    table.header(..header.map(faint)), table.hline(stroke: 0.4pt + rule), ..readings.flatten()))
]

#let line-count = data.groups.map(group => group.lines.len()).sum(default: 0)
#if data.summary.len() > 0 or line-count > 12 { pagebreak(weak: true) }
== #words.specification
#table(columns: (1fr, auto, auto, auto, auto, auto),
  align: (x, _) => if x > 1 { right } else { left },
  inset: (x, _) => (y: 3pt, left: if x > 0 { 3.5mm } else { 0pt }, right: 0pt),
  table.header(..("", words.period, words.quantity, words.price, words.vat, words.amount).map(faint)),
  ..data.groups.map(group => (
    table.hline(stroke: 0.4pt + rule),
    table.cell(colspan: 5, inset: (top: 6pt), semibold(group.title)),
    table.cell(inset: (top: 6pt), semibold(group.amount)),
    ..group.lines.map(((label, days, ..figures)) => (label, faint(days), ..figures)),
  )).flatten(),
  table.hline(stroke: 0.4pt + rule))
#block(breakable: false, above: 1.5mm)[
  #text(8pt, quiet)[#words.without_vat #data.footnote]
  #table(columns: (1fr, 26mm, 26mm, 26mm), align: (x, _) => if x > 0 { right } else { left },
    table.header(..("", words.net, words.vat, words.gross).map(faint)),
    table.hline(stroke: 0.4pt + rule), ..data.totals.slice(0, -1).flatten(),
    table.hline(stroke: 0.6pt + ink), ..data.totals.last().map(semibold))
]

#if data.fuel_mix.len() > 0 { block(breakable: false, above: 5.5mm)[
  == #words.fuel_mix
  #let (header, ..sources) = data.fuel_mix
  #table(columns: (1fr,) + (48mm,) * (header.len() - 1), align: (x, _) => if x > 0 { right } else { left },
    table.header(..header.map(faint)), table.hline(stroke: 0.4pt + rule), ..sources.flatten())
] }

#block(above: 5mm, text(8pt, beside(9mm,
  (80.5mm, [#semibold(words.complaints_title) \ #faint(data.complaints)]),
  (80.5mm, [#semibold(words.switching_title) \ #faint(words.switching)]))))
