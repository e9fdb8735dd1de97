// A mail as a letter, for a window envelope. Every word comes as a string, which is never markup.

#import "common.typ": *

#set document(title: data.subject, date: none)
#set text(font: font, size: 10.5pt, lang: data.language)
#set page(paper: "a4", margin: (x: 20mm, top: 16mm, bottom: foot-margin), footer: legal)

#if brand != none { place(block(width: 96mm, masthead(brand.name))) }
#block(width: 100%, height: 30mm, align(right, data.sender.join("\n")))
#block(height: 36mm, data.addressee.join("\n"))
#data.date

#text(13pt, weight: "semibold", data.subject)

#data.body
