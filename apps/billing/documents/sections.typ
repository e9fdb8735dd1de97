// Headed sections of facts, amounts and paragraphs. Every word comes as a string, which is never markup.

#import "common.typ": *
#let faint = text.with(fill: quiet)

#set document(title: data.title, date: none)
#set text(font: font, size: 10pt, fill: ink, lang: data.language, number-width: "tabular")
#set table(stroke: none, inset: (x: 0pt, y: 3pt))
#set page(paper: "a4", margin: (x: 20mm, top: 20mm, bottom: foot-margin), footer: context {
  text(7.5pt, quiet)[#data.footer #h(1fr) #counter(page).display("1 / 1", both: true)]
  legal
})
#show heading: set text(weight: "semibold")
#show heading.where(level: 1): set text(13pt, accent)
#show heading.where(level: 1): set block(above: 8mm, below: 3mm)
#show heading.where(level: 2): set text(10.5pt)
#show heading.where(level: 2): set block(above: 5.5mm, below: 2mm)
#show regex("\\S{50,}"): word => word.text.clusters().join(box())

#if brand != none { block(below: 10mm, masthead(brand.name)) }
#text(22pt, weight: "semibold", data.title)

#for section in data.sections {
  heading(level: section.level, section.title)
  if section.facts != () {
    table(columns: (52mm, 1fr), ..section.facts.map(((label, value)) => (faint(label), value)).flatten())
  }
  if section.amounts != () {
    block(breakable: section.amounts.len() > 20, table(
      columns: (52mm, 1fr, auto), align: (left, left, right), stroke: (bottom: 0.4pt + rule), inset: (x: 0pt, y: 4pt),
      ..section.amounts.map(((label, how, amount)) => (label, faint(how), amount)).flatten(),
      ..if section.total != none { section.total.map(text.with(weight: "semibold")) }))
  }
  for words in section.paragraphs { par(if section.level > 1 { faint(8.5pt, words) } else { words }) }
}
