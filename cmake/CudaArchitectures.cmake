# Machine code for each common architecture that nvcc knows. PTX runs on any later GPU: the oldest's
# serves those in between, such as Tegras, which take no other's machine code.
function(wavegate_cuda_architectures result)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code
    OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  set(architectures "")
  foreach(architecture 75 80 86 89 90 100 110 120)
    if(architecture IN_LIST known)
      list(APPEND architectures ${architecture}-real)
      set(newest ${architecture})
    endif()
  endforeach()
  set(${result} ${architectures} 75-virtual ${newest}-virtual PARENT_SCOPE)
endfunction()
