from validation.contract import *
