// The slot language: the grids of dynamic programming. Sfdl.g4 imports it, and lends it types,
// statements and expressions.
parser grammar Slots;

grid : 'grid' name dimension+ '{' wires+ slot+ '}' ;

dimension : '[' name '=' expression 'to' expression ']' ;

wires : 'wire' type name (',' name)* ';' ;

slot : 'slot' ('when' '(' expression ')')? block ;

// What stands between the brackets of an array or a grid. A star or a range makes a reduction.
subscript : expression ('to' expression)? | '*' ;
