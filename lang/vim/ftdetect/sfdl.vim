autocmd BufNewFile,BufRead *.sfdl setfiletype sfdl
