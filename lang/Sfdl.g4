// SFDL: the language of Fairplay (Malkhi, Nisan, Pinkas, Sella 2004), with Wavegate's additions.
// docs/language.md gives the meaning.
//
// Every choice is settled within two tokens and without regard to the calling rule, so the parser
// runs in SLL mode alone, in linear time.
grammar Sfdl;

import Slots;

// There is no EOF: as in Fairplay, what follows the closing brace is not parsed.
program : 'program' name '{' declaration* '}' ;

library : declaration* EOF ;

declaration : constant | typeDefinition | function | importFile | importCircuit | importMatrix
  | requirement | filling | each ;

constant : 'const' (name | type name) ('=' initializer)? ';' ;

initializer : expression | '[' (initializer (',' initializer)* ','?)? ']' ;

typeDefinition : 'type' name '=' type ';' ;

importFile : 'import' STRING ';' ;

importCircuit : 'import' 'circuit' STRING 'as' name ';' ;

importMatrix : 'import' 'matrix' STRING 'for' name 'as' name ';' ;

each : 'each' name program ;

requirement : 'require' expression ';' ;

filling : 'filling' LETTER ';' ;

function : 'function' binding generics? '(' (binding (',' binding)*)? ')' block ;

generics : '<' name (',' name)* '>' ;

binding : type name ;

// Each suffix wraps the type to its left: T[2][3] is three arrays of two.
type : baseType suffix* ;

suffix : '[' ('<' '=')? expression ']' | '?' ;

baseType
  : 'Boolean'
  | ('Int' | 'UInt' | 'Digest') '<' width '>'
  | 'Decimal' '<' width ',' width '>'
  | 'struct' '{' (binding (',' binding)*)? '}'
  | 'enum' '{' name (',' name)* ','? '}'
  | 'alphabet' STRING
  | name
  ;

width : operand (arithmetic operand)* ;

statement
  : block
  | variables
  | constant
  | 'if' '(' expression ')' statement ('else' statement)?
  | 'for' '(' place '=' expression ('to' | 'downto') expression ('step' expression)? ')' statement
  | grid
  | place ('=' | UPDATE) expression ';'
  | 'return' expression? ';'
  ;

block : '{' (statement | requirement)* '}' ;

variables : 'var' type variable (',' variable)* ';' ;

variable : name ('=' expression)? ;

place : name selector* ;

selector : '.' name | '[' subscript ']' ;

expression : chain ('?' expression ':' expression)? ;

// A chain is flat here, which is much faster than a left-recursive rule. The tree builder groups
// it from left to right, at these levels, tightest first:
//
//   prefix - !     * / %     + -     << >>     < <= > >= == !=     & | ^ prefix ~     &&     ||
chain : operand (infix operand)* ;

// As in Fairplay, the two characters of a comparison may stand apart.
infix
  : arithmetic
  | '<<' | '>>'
  | '<' '='? | '>' '='? | '=' '=' | '!' '='
  | '&' | '|' | '^' | '&&' | '||'
  ;

arithmetic : '*' | '/' | '%' | '+' | '-' ;

operand : prefix* primary selector* ;

prefix : '-' | '!' | '~' ;

primary : NUMBER | FRACTION | LETTER | STRING | 'true' | 'false' | '(' expression ')'
  | name arguments? ;

arguments : '(' (expression (',' expression)*)? ')' ;

// Only Fairplay's words are reserved.
name
  : NAME | 'UInt' | 'alphabet' | 'import' | 'circuit' | 'as' | 'grid' | 'wire' | 'slot' | 'when'
  | 'require' | 'filling' | 'downto' | 'step' | 'return' | 'Decimal' | 'Digest' | 'matrix' | 'each'
  ;

UPDATE : ([-+*/%&|^] | '<<' | '>>') '=' ;
NAME : [a-zA-Z_] [a-zA-Z_0-9]* ;
NUMBER : [0-9]+ | '0' [xX] [0-9a-fA-F]+ ;
FRACTION : [0-9]+ ('.' [0-9]+ EXPONENT? | EXPONENT) ;
fragment EXPONENT : [eE] [-+]? [0-9]+ ;
LETTER : '\'' (~['\\\r\n] | '\\' ~[\r\n])* '\'' ;
STRING : '"' (~["\\\r\n] | '\\' ~[\r\n])* '"' ;

SPACE : [ \t\r\n\f\u000B]+ -> skip ;
LINE_COMMENT : '//' ~[\r\n]* -> skip ;
COMMENT : '/*' COMMENT_TEXT '*'+ '/' -> skip ;
fragment COMMENT_TEXT : (~'*' | '*'+ ~[*/])* ;

// No rule accepts these. They let the parser report every lexical error, and only if it gets there.
OPEN_COMMENT : '/*' COMMENT_TEXT '*'* ;
OPEN_QUOTE : '\'' (~['\\\r\n] | '\\' ~[\r\n])* | '"' (~["\\\r\n] | '\\' ~[\r\n])* ;
STRAY : . ;
