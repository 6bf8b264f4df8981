from validation.languages import *
