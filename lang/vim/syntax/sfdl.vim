" SFDL with Wavegate's slot language.
if exists("b:current_syntax")
  finish
endif

syntax keyword sfdlKeyword program const type function var if else for to
syntax keyword sfdlType Boolean Int struct enum
syntax keyword sfdlBoolean true false

" The newer words are not reserved, so what follows tells them from names.
syntax match sfdlKeyword /\<\%(grid\|wire\|as\)\ze\s\+\%(to\>\)\@!\h/
syntax match sfdlKeyword /\<slot\ze\s*\%({\|when\>\)/
syntax match sfdlKeyword /\%(\<slot\s\+\)\@<=when\>/
syntax match sfdlKeyword /\<\%(import\|circuit\|matrix\)\ze\s*\%("\|circuit\>\|matrix\>\)\|\<each\ze\s\+\%(alice\|bob\)\>/
syntax match sfdlKeyword /\<require\ze\s\+\%(to\>\)\@![[:alnum:]_(!]\|\<filling\ze\s*'/
syntax match sfdlKeyword /\%([[:alnum:]_)\]]\s\+\)\@<=\%(\<\%(to\|downto\|step\|return\|else\)\s\+\)\@<!\<\%(downto\|step\)\ze\s\+\%(to\>\)\@![[:alnum:]_(-]/
syntax match sfdlKeyword /\<return\>\ze\s*\%([[:alnum:]_(;'~]\|[-!]=\@!\)/
syntax match sfdlType /\<\%(UInt\|Decimal\|Digest\)\ze\s*<\|\<\%(Char\|Float32\|Float64\)\>\|\<alphabet\ze\s*"/
syntax match sfdlBuiltin /\<\%(abs\|argmax\|argmin\|exp\|floor\|log\|logistic\|max\|min\|round\|sqrt\|sum\|truncate\)\ze\s*(/

syntax match sfdlNumber /\<\%(0[xX]\x\+\|\d\+\%(\.\d\+\)\=\%([eE][-+]\=\d\+\)\=\)\>/
syntax match sfdlString /"\%([^"\\]\|\\.\)*"\|'\%([^'\\]\|\\.\)*'/
syntax match sfdlComment "//.*" contains=@Spell
syntax region sfdlComment start="/\*" end="\*/" contains=@Spell
syntax sync ccomment sfdlComment

highlight default link sfdlKeyword Keyword
highlight default link sfdlType Type
highlight default link sfdlBoolean Boolean
highlight default link sfdlBuiltin Function
highlight default link sfdlNumber Number
highlight default link sfdlString String
highlight default link sfdlComment Comment

let b:current_syntax = "sfdl"
