// A mail as a letter, for a window envelope. Every word comes as a string, which is never markup.

#let data = json(bytes(sys.inputs.invoice))

#set document(title: data.subject, date: none)
#set text(font: "Source Sans Pro", size: 10.5pt, lang: data.language)
#set page(paper: "a4", margin: (x: 20mm, top: 16mm, bottom: 19mm))

#block(width: 100%, height: 30mm, align(right, data.sender.join("\n")))
#block(height: 36mm, data.addressee.join("\n"))
#data.date

#text(13pt, weight: "semibold", data.subject)

#data.body
