add_folders(base spool trace store analysis collect formats open cli)
if(HAVE_CUDA)
  add_folders(inject)
endif()
